# Frermann and Klementiev, table 2. It needs a GPU, and has not been run at this scale.
#
# MNB learns from gold segments, and sent-max and word-max read those of the test document. No other row sees any.
output: runs/pointer # shared by the pointer-generator studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - name: global-max
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.Majority}
    seeds: [0]
  - name: sent-max (reference segments)
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.Majority, model.level: sentence}
    seeds: [0]
  - name: word-max (reference segments)
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.Majority, model.level: word}
    seeds: [0]
  - name: LDA
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.LDA}
  - name: MNB
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.NaiveBayes}
    seeds: [0]
  - {name: enc-attn, config: ../pointer/enc_attn.yaml}
  - {name: dec-attn, config: ../pointer/dec_attn.yaml}
tables:
  segments_present:
    rows: [LDA, MNB, enc-attn, dec-attn]
    under: segmentation/present
    columns: &scores {Pk: pk, WD: window_diff, acc w: word_accuracy, acc s: sentence_accuracy, ratio: segment_ratio}
  segments_all:
    under: segmentation/all
    columns: *scores
