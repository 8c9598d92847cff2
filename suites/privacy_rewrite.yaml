# `rewrite` beside `redact` and `substitute`, for those who have a language model. It is shown the
# original texts, so this one is on the same machine. `assay submit --dry-run` counts the requests.
suite: privacy_rewrite
datasets: [ag_news]
row_limit: 2400
sample: {test_rows: 1600}
seeds: 5
defects: [{name: pii, rate: 0.05}]
cleaners:
  - redact
  - substitute
  - name: rewrite
    rewriter: {model: "openai:local", base_url: "http://127.0.0.1:8080/v1", price: 0, temperature: 0}
