# All four workflows and a judge. Needs an OpenAI-compatible server at the address below, and is
# sized for a 135M model on a CPU, many of whose edits fail. The sentences are model-written.
suite: fluency-models
study: fluency
corpus: {name: sentences, file: data/paragraphs.txt}
workflows:
  - rules_single
  - {name: rules_sampled, from: rules_single, sample: 8}
  - name: model_single
    model: &local
      model: "openai:local"
      base_url: http://127.0.0.1:8080/v1
      concurrency: 1
      price: 0
  - {name: model_sampled, model: *local, sample: 8}
scorers: {<<: *local, name: g_eval}
datasets: {name: pairs, pairs: layers, scores: [g_eval]}
stop_after: build
