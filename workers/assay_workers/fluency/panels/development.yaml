# Ranks checkpoints. docs/evaluators.md says where each dataset comes from.
datasets:
  - name: jfleg
    hub: jhu-clsp/jfleg
    split: validation
    kind: pairs
    chosen: corrections
    rejected: sentence
    tokenised: true
    checksum: "b6a8cb7983c0ee9b8b032bc70acd991cedfeccf8"

  - name: cola
    hub: nyu-mll/glue
    config: cola
    split: train
    kind: rated
    text: sentence
    rating: label
    checksum: "325c9692a4ad28a6fc69400a9cb906947a36dcc5"

  - name: ellipse
    split: test
    obtain: >-
      Save the test file of github.com/scrosseye/ELLIPSE-Corpus as ellipse/test.jsonl.gz in
      ASSAY_DATA_DIR; see docs/evaluators.md.
    kind: rated
    text: full_text
    rating: Overall
    sample: 200
    checksum: "9c691d242d2cfa957715a32b862f1a266bbe4d40"
