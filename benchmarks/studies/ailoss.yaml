# Does the aspect information loss help? Matched runs on MReD-small, at a budget of three minutes each on one core.
# Settings are compared on the held-out papers, and only the paper's ablations are tested.
# With a GPU, drop `set` and use three seeds.
config: ../../examples/mred_small.yaml
seeds: [0]
keep: models
set:
  model.backbone: google-t5/t5-small
  model.backbone_config: {dropout_rate: 0.0}
  model.learning_rate: 5.0e-4
  model.probe_learning_rate: 1.0e-2
  model.max_source_tokens: 192
  model.max_target_tokens: 160
  model.validation_samples: 0
  model.decoding: {beams: 1, min_tokens: 20, max_tokens: 200, min_relative_length: 0.0}
  model.evidence: null
  model.checker: null
  data.test_sample: 200
  trainer.max_epochs: 1
  trainer.num_sanity_val_steps: 0
  trainer.precision: bf16-mixed
rows:
  - name: L4 alone
    set: {model.losses: {document_aspects: null, summary_aspects: null, consistency: null}}
  - name: all, λ 0.5
  - name: L1 + L4
    set: {model.losses: {summary_aspects: null, consistency: null}}
  - name: L2 + L4
    set: {model.losses: {document_aspects: null, consistency: null}}
  - name: all, λ 0.05
    set: {model.losses: {document_aspects: 0.05, summary_aspects: 0.05, consistency: 0.05}}
    evaluations: [val]
  - name: all, λ 5
    set: {model.losses: {document_aspects: 5, summary_aspects: 5, consistency: 5}}
    evaluations: [val]
  - name: symmetric KL
    set:
      model.losses:
        document_aspects: {class_path: aspectsum.losses.DocumentAspects, init_args: &kl {distance: symmetric_kl}}
        summary_aspects: {class_path: aspectsum.losses.SummaryAspects, init_args: *kl}
        consistency: {class_path: aspectsum.losses.Consistency, init_args: *kl}
    evaluations: [val]
  - name: smooth maximum
    set: {model.pooling: smooth_max}
    evaluations: [val]
  - name: request in the source
    set: {model.request_in: source, model.max_source_tokens: 224} # with room for the request
    evaluations: [val]
evaluations:
  val: {split: val}
  test: {split: test}
baseline: L4 alone
tables:
  settings:
    evaluation: val
    columns:
      NLL: losses/nll
      own R-1: own_plan/rouge1
      given R-1: given_plan/rouge1
      micro F1: detection/probe/micro_f1
      macro F1: detection/probe/macro_f1
  ablations:
    evaluation: test
    rows: [L4 alone, L2 + L4, L1 + L4, "all, λ 0.5"]
    columns: {own R-1: own_plan/rouge1, own R-2: own_plan/rouge2, given R-1: given_plan/rouge1, given R-2: given_plan/rouge2}
  probe:
    evaluation: test
    rows:
      - all, λ 0.5
      - {name: with the lexicon, row: "all, λ 0.5", under: detection/detect}
      - {name: constant, row: "all, λ 0.5", under: detection/constant}
    under: detection/probe
    columns: [micro_precision, micro_recall, micro_f1, macro_precision, macro_recall, macro_f1]
