"""From candidates to a dataset that an evaluator trains on."""
