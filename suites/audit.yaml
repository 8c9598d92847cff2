# A model on this machine scores the rows that `evidence` kept, relabelled and dropped, and settles
# some that it is unsure of. `make local-models` starts such a server and runs this suite.
suite: audit
datasets:
  - name: tickets
    train: data/tickets.csv
    text: [subject, body]
    label: queue
    id: ticket_id
seeds: 5
defects: [label_flips]
cleaners:
  - evidence
  - name: judge
    model: "openai:local"
    base_url: "http://127.0.0.1:8080/v1"
    price: 0
    concurrency: 1
    temperature: 0
    rows: 5
audits:
  - model: "openai:local"
    base_url: "http://127.0.0.1:8080/v1"
    price: 0
    concurrency: 1
    temperature: 0
    timeout_seconds: 900   # A reply about ten rows can take minutes on a busy CPU.
    rows: 20
    cleaner: evidence
  # With a key in ANTHROPIC_API_KEY, a second opinion on the same rows:
  # - {model: "anthropic:claude-sonnet-5", rows: 20, cleaner: evidence}
