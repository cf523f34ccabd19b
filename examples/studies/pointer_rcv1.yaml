# Frermann and Klementiev, table 3: the aspects that sentence labels find, against a document's own labels.
# NOT RUN: Reuters RCV1 (Lewis and others, 2004) is licensed. Any articles with labels of this form will do.
#
# Write the articles that have two or more of these aspects to .data/rcv1.jsonl:
#
#   sport, health, sciencetech, travel   RCV1's topics of the same meaning
#   tvshowbiz                            fashion; biographies, personalities, people; arts, culture, entertainment
#   news                                 disasters and accidents; crime, law enforcement; international relations
#
# RCV1 has no summaries, so the headline stands in for each aspect's. Only the labels are scored here:
#
#   {"documents": "The article's text.", "summary": {"sport": "Its headline", "news": "Its headline"}}
#
# The paper does not define its accuracy. For "max" it is the share of documents with that aspect: the micro precision.
output: runs/pointer # shared by the pointer-generator studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - name: rand
    config: ../pointer/base/mixed.yaml
    set: {model: aspectsum.baselines.Random}
  - name: max # of RCV1 itself, as in the paper
    set: {model: aspectsum.baselines.Majority, data.train: .data/rcv1.jsonl, data.val_share: 0}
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
evaluations:
  rcv1: {set: {data.test: .data/rcv1.jsonl}}
tables:
  rcv1:
    under: detection/segments
    columns: [micro_precision, micro_recall, micro_f1, macro_f1]
