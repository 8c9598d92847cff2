aspect: fluency
criteria: |
  A fluent text reads as if a careful writer, at home in its language, had written it. Its grammar
  is correct, its wording is natural, its meaning is clear at the first reading, and each sentence
  follows from the one before. Its subject, opinions, truth, length and formality do not count.

  5: Nothing makes a reader pause.
  4: A slip or two, or slightly stiff wording, none of which slows a reader down.
  3: Several faults, or one serious one. Parts must be read twice, but the meaning comes through.
  2: Faults throughout. A reader has to guess at some of the meaning.
  1: So broken that little of it can be followed.
steps:
  - Read the whole text once, in its own language, and note where you stumble.
  - "Check the grammar: agreement, inflection, word order, and words that are missing or repeated."
  - Check that its words and phrases are ones that a fluent writer would choose.
  - Check that each sentence is clear, and connects with those around it.
  - Weigh how many faults there are for the text's length, and how far they hinder reading.
