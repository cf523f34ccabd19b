# ACLSum: ROUGE for each aspect, and extracts against the annotators' highlights.
config: ../../examples/aclsum.yaml
seeds: [0]
set:
  model.metrics.highlights: {class_path: aspectsum.metrics.Highlights}
rows:
  - name: Salas
    set: {model.validation_samples: 0, model.evidence: null, model.checker: null, model.decoding.min_relative_length: 0.0}
  - {name: lead-1, set: {model: aspectsum.baselines.Lead, model.view: per_aspect, model.sentences: 1}, evaluations: [test]}
  - {name: lead-3, set: {model: aspectsum.baselines.Lead, model.view: per_aspect}, evaluations: [test]}
  - {name: oracle (reference), set: {model: aspectsum.baselines.Oracle}, evaluations: [test]}
evaluations:
  test: {}
  extract: {set: {model.extraction: {max_words: 100}}}
tables:
  aclsum:
    rows: [lead-1, lead-3, Salas, {name: Salas extract, row: Salas, evaluation: extract}, oracle (reference)]
    under: given_plan
    columns: [challenge/rouge1, approach/rouge1, outcome/rouge1, per_aspect/rouge2, per_aspect/rougeL, highlight_precision, highlight_recall, highlight_f1]
