# yaml-language-server: $schema=suite.schema.json
# Does cleaning these support tickets train a better model? They are synthetic.
suite: example
datasets:
  - name: tickets
    train: tickets.csv            # your own file goes here; a fifth of it is held out for testing
    text: [subject, body]
    label: queue
    id: ticket_id
defects: [none, classic]          # as they are, and with conflicting, repeated and blank rows added
cleaners: [keep_first, evidence]  # each is compared with no cleaning
seeds: 10
