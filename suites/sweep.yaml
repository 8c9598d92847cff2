# For `assay sweep`. How alike must two tickets be to count as copies? Needs no network.
sweep: thresholds
base:                             # A suite, or the path of one.
  datasets:
    - {name: tickets, train: data/tickets.csv, text: [subject, body], label: queue, id: ticket_id}
  defects: [{name: near_duplicates, rate: 1}]
  cleaners: [near_duplicates]
parameters:
  cleaners.near_duplicates.threshold: [0.2, 0.4, 0.8]
  cleaners.near_duplicates.across_labels: [false, true]
