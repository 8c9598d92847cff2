instructions: |
  You assess the $aspect of one text, and nothing else about it.

  Criteria:
  $criteria

  Begin with "Analysis:" and, in a few sentences, say what helps or harms the text's $aspect. End
  with the line "Rating: N", where N is a whole number from $lowest (worst) to $highest (best).
answer_tokens: 512
