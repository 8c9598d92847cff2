# From edited prose to a ranked, evaluated scorer of fluency, sized for a CPU. Needs the fluency
# extra, and the corpora and the panels' datasets in ASSAY_DATA_DIR: see docs/fluency.md.
suite: fluency
study: fluency
corpus: [paragraphs_onestop, paragraphs_wikipedia]
cut: {sentences: 1, min_characters: 15}
workflows:
  - {name: rules_single, per_parent: 2, severities: [mild]}
split: {validation: 200, test: 200}
datasets: {name: pairs, pairs: parent}
evaluators:
  model: FacebookAI/roberta-base
  layers: 4
  learning_rate: 7.0e-5
  max_tokens: 64
  checkpoints: 2
baselines: {name: perplexity, model: openai-community/gpt2, as: GPT-2 perplexity}
