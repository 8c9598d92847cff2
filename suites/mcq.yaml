# Needs an OpenAI-compatible server at the address below. It is sized for a 135M model on a CPU.
# The questions, answers and rubrics are model-written, and the tickets are synthetic: they show
# how the study works, and are no benchmark.
suite: mcq
study: mcq
datasets:
  - {name: general, file: data/questions.csv}
  - {name: tickets, file: data/tickets.csv, text: [subject, body], label: queue, sample: 20}
  - {name: explanations, file: data/explanations.csv, rubric: rubric}
models:
  - &local
    model: "openai:local"
    base_url: http://127.0.0.1:8080/v1
    concurrency: 1
    max_output_tokens: 96
    temperature: 0
    price: 0
grader: *local   # A model that grades itself proves only the plumbing.
