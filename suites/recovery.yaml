# How much of what defects cost does the default cleaner win back?
suite: recovery
datasets: [ag_news, rotten_tomatoes, sst2, emotion]
sample: {train_rows: 3000}
defects: [none, classic, label_flips]
cleaners: [keep_first, evidence]
