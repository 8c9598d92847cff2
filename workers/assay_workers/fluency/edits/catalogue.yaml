# Ways to make a text less fluent and keep its meaning. docs/perturbations.md describes the format.
# None is about capitals, quotation marks or the final stop, which are put back as the parent has them.
grammar:
  agreement: Make a verb disagree with its subject in person or number.
  verb_form: Use the wrong form of a verb after an auxiliary, such as an infinitive for a participle.
  tense_form: Build a tense wrongly, while it stays clear when things happened.
  missing_auxiliary: Leave out an auxiliary or linking verb that the grammar requires.
  determiner: Leave out a required article or determiner, or put in one that does not belong.
  noun_number: Give a noun the wrong number for its determiner, or treat a mass noun as countable.
  preposition: Use a preposition, particle or case ending that the construction does not take.
  pronoun_form: Give a pronoun the wrong case or form, while it still refers to the same thing.
  word_order: Put an adverb, adjective or object where the grammar does not allow it.
  word_class: Use a word of the right family and the wrong class, such as an adjective for an adverb.
  complement: Follow a verb with the wrong kind of complement, such as an infinitive for a gerund.
  relative_clause: Use the wrong relative word, or keep a pronoun that the relative word replaces.
  run_on: Join clauses without the conjunction or punctuation that they need.
  fragment: Split off a dependent clause or phrase as if it were a whole sentence.
naturalness:
  collocation: Replace a word with a synonym that native speakers do not use with its neighbours.
  literal_translation: Phrase something as if it were translated word for word from another language.
  mangled_idiom: Get a fixed expression slightly wrong, so that it is still understood.
  register_clash: Put in wording that is far too casual or far too formal for the rest.
  archaic_wording: Replace everyday words with obsolete or needlessly rare ones.
  awkward_passive: Turn an active clause into a passive one that sounds forced.
  nominalisation: Replace a plain verb with an abstract noun and an empty verb.
  repeated_name: Repeat a full noun phrase where any writer would use a pronoun.
  marked_order: Order the phrases in a way that is grammatical and that nobody would choose.
  filler: Put in hesitations and filler words that belong to unplanned speech.
clarity:
  wordiness: Say something simple in a roundabout way, adding no information.
  tautology: Add words that only repeat what their neighbours already say.
  noun_pile: Compress a phrase into a string of nouns that is hard to unpick.
  deep_nesting: Nest clauses inside one another so that the reader loses the thread.
  distant_verb: Separate a subject from its verb by moving a long stretch of the text between them.
  misplaced_modifier: Move a modifier away from what it describes, so that it seems to attach elsewhere.
  stacked_negation: Express a plain statement through negations that cancel out.
  vague_pronoun: Replace a noun with a pronoun whose referent the reader has to work out.
  broken_parallel: Give the items of a list or comparison different grammatical shapes.
coherence:
  missing_link: Remove the words that show how clauses or sentences relate to one another.
  needless_link: Put connectives between clauses or sentences that need none.
  disorder: Reorder sentences or clauses, so that something is used before it is introduced.
  choppiness: Break the text into short, abrupt sentences that do not lead into one another.
  rambling: Chain separate statements into one shapeless sentence.
  restatement: State again, out of place, a point that the text has already made.
  shifting_terms: Call one thing by different names, so that it seems to be several things.
  false_start: Begin a statement, abandon it, and begin it again in another way.
