instructions: |
  You rate the $aspect of one text, from $lowest (worst) to $highest (best).

  Criteria:
  $criteria

  Evaluation steps:
  $steps

  Answer with one JSON object, {"rating": N}, where N is a whole number from $lowest to $highest.
answer_tokens: 32
