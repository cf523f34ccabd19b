# Every system on the BBC mixes of examples/bbc.yaml, at a budget of a few minutes each on one core.
config: ../../examples/bbc.yaml
seeds: [0]
rows:
  - {name: encoder attention}
  - {name: Salas, config: ../../examples/bbc_salas.yaml}
  - {name: decoder attention, set: {model.mechanisms: [DecoderAttention]}}
  - {name: source factors, set: {model.mechanisms: [SourceFactors]}}
  - {name: no mechanism, set: {model.mechanisms: []}}
  - {name: TWAG, set: {model: aspectsum.baselines.Twag}}
  - {name: lead-3, set: {model: aspectsum.baselines.Lead, model.view: per_aspect}}
  - {name: TextRank, set: {model: aspectsum.baselines.TextRank, model.view: per_aspect}}
  - {name: LexRank, set: {model: aspectsum.baselines.LexRank, model.view: per_aspect}}
  - {name: MMR, set: {model: aspectsum.baselines.MMR, model.view: per_aspect}}
  - {name: oracle (reference), set: {model: aspectsum.baselines.Oracle}}
  - {name: random, set: {model: aspectsum.baselines.Random}}
  - {name: global-max, set: {model: aspectsum.baselines.Majority}}
  - {name: sent-max (reference segments), set: {model: aspectsum.baselines.Majority, model.level: sentence}}
  - {name: word-max (reference segments), set: {model: aspectsum.baselines.Majority, model.level: word}}
  - {name: LDA, set: {model: aspectsum.baselines.LDA}}
  - {name: naive Bayes on summaries, set: {model: aspectsum.baselines.NaiveBayes, model.labels: summaries}}
  - {name: naive Bayes on segments, set: {model: aspectsum.baselines.NaiveBayes}}
tables:
  summaries:
    rows: [lead-3, TextRank, LexRank, MMR, no mechanism, encoder attention, decoder attention, source factors, TWAG, Salas, oracle (reference)]
    baseline: lead-3
    under: given_plan
    columns: {R-1: per_aspect/rouge1, R-2: per_aspect/rouge2, R-L: per_aspect/rougeL, On aspect: on_aspect}
  segments:
    columns:
      Sentences: segmentation/present/sentence_accuracy
      Words: segmentation/present/word_accuracy
      Pk: segmentation/present/pk
      WindowDiff: segmentation/present/window_diff
      Sentences among all: segmentation/all/sentence_accuracy
  absence:
    rows: [encoder attention, Salas]
    columns: [absence/absent_but_written, absence/present_but_left_out, detection/probe/micro_f1, detection/detect/micro_f1]
