# What each way of taking out personal data lets through, and what it costs in accuracy.
#
#   export ASSAY_HASH_SECRET=$(openssl rand -hex 32)
#   make submit SUITE=suites/privacy.yaml
#
# The fifth strategy, `rewrite`, needs a language model: see privacy_rewrite.yaml.
suite: privacy
datasets: [ag_news]
# Reading the texts is most of the work, so every seed has the same rows, with other values planted.
row_limit: 2400
sample: {test_rows: 1600}
seeds: 5
defects: [{name: pii, rate: 0.05}]
cleaners:
  - redact
  - annotate
  - hash
  - substitute
  - {name: redact, threshold: 0.99}
  - {name: redact, model: null, as: redact by patterns alone}
