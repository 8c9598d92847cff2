# Scored only for the chosen checkpoint. docs/evaluators.md says where each dataset comes from.
datasets:
  - name: jfleg
    hub: jhu-clsp/jfleg
    split: test
    kind: pairs
    chosen: corrections
    rejected: sentence
    tokenised: true
    checksum: "48a805f6df0ffdf21c86e50f9d7b1ba0ce6464fa"

  # These are the sentences of JFLEG's validation split, which is in the development panel. The few
  # that are left once those are removed are mostly ones that needed no correction.
  - name: gug_test
    source: gug
    weight: 0
    split: test
    obtain: >-
      Save the test rows of github.com/EducationalTestingService/gug-data as gug/test.jsonl.gz in
      ASSAY_DATA_DIR; see docs/evaluators.md.
    kind: rated
    text: text
    rating: score
    checksum: "6e17e3cbeb0fa6ccf25045c1b88df12f34556461"

  - name: gug_validation
    source: gug
    split: validation
    obtain: >-
      Save the dev rows of github.com/EducationalTestingService/gug-data as gug/validation.jsonl.gz
      in ASSAY_DATA_DIR; see docs/evaluators.md.
    kind: rated
    text: text
    rating: score
    checksum: "8ad86ba1c43cbcc17af1ff9a91f1edbce6b98bb6"

  - name: cola
    hub: nyu-mll/glue
    config: cola
    split: validation
    kind: rated
    text: sentence
    rating: label
    checksum: "0e4389cc2690ba11605647753328d7b766e57580"

  - name: blimp
    split: train
    obtain: >-
      Save the first 200 pairs of each paradigm of github.com/alexwarstadt/blimp as
      blimp/train.jsonl.gz in ASSAY_DATA_DIR; see docs/evaluators.md.
    kind: pairs
    chosen: sentence_good
    rejected: sentence_bad
    group: UID
    checksum: "04c82d15ea8d6be6c6699a53a886056eeeebca27"

  - name: ellipse
    split: test
    obtain: >-
      Save the test file of github.com/scrosseye/ELLIPSE-Corpus as ellipse/test.jsonl.gz in
      ASSAY_DATA_DIR; see docs/evaluators.md.
    kind: rated
    text: full_text
    rating: Overall
    sample: 200
    skip: 200  # The development panel's.
    checksum: "0fec6d049d0e7e33d85c56ce1b9f2aca51eaded5"
