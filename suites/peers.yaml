# `evidence` beside its peers and the controls. Needs the extras `peers` and `embeddings`.
suite: peers
datasets:
  - ag_news
  - rotten_tomatoes
  - sst2
  - emotion
  - imdb
  - {name: banking77, hub: legacy-datasets/banking77}
sample: {train_rows: 3000, sampling: balanced}
defects: [none, classic, label_flips]
cleaners:
  - evidence
  - cleanlab
  - {name: semhash, embeddings: &model sentence-transformers/all-MiniLM-L6-v2}
  - keep_first
  - drop_conflicts
  - majority
  - random
  - oracle
  - {name: evidence, embeddings: *model, as: evidence+embeddings}
  - {name: cleanlab, embeddings: *model, as: cleanlab+embeddings}
matrix:
  - cleaner: [evidence, cleanlab]
  - defects: classic
    cleaner: [semhash, keep_first, drop_conflicts, majority, random, oracle]
  - defects: label_flips
    cleaner: [random, evidence+embeddings, cleanlab+embeddings]
compare:
  - {cleaner: evidence, baseline: cleanlab}
  - {cleaner: evidence+embeddings, baseline: cleanlab+embeddings}
