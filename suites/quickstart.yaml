# Needs no network. The tickets are synthetic: data/make_tickets.py writes them.
suite: quickstart
datasets:
  - name: tickets
    train: data/tickets.csv
    text: [subject, body]
    label: queue
    id: ticket_id
defects: [none, classic]
cleaners: [keep_first, evidence]
