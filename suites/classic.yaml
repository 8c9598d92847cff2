# The published protocol on the whole catalog. Its gain comes from row order: change `order` to
# `shuffled` and keep_first does harm. Three seeds give figures, but are too few for verdicts.
suite: classic
datasets:
  - ag_news
  - imdb
  - dbpedia_14
  - yelp_polarity
  - emotion
  - rotten_tomatoes
  - sst2
  - amazon_polarity
  - tweet_eval_sentiment
  - tweet_eval_irony
  - tweet_eval_hate
  - tweet_eval_emotion
  - subj
  - cr
  - amazon_counterfactual
  - yahoo_answers_topics
  - newsgroups_20
  - trec_coarse
  - tweet_sentiment_extraction
sample: {train_rows: 3000, test_rows: 1000}
seeds: [17, 29, 43]
defects: [none, classic]
cleaners: [keep_first]
probes: [bag]
protocol: {order: appended, vocabulary: source, tokenizer: ascii, test_overlap: keep}
