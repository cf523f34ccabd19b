# Salas with T5-small on the mixes of bbc.yaml, in about ten minutes on one CPU core.
#
#   aspectsum fit --config examples/bbc_salas.yaml
#   aspectsum test --ckpt_path runs/bbc_salas/model --plan given
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: google-t5/t5-small
    backbone_config: {dropout_rate: 0.0}
    learning_rate: 5.0e-4
    probe_learning_rate: 2.0e-2
    decoding: {beams: 1}
data:
  train:
    class_path: aspectsum.data.Mixture
    init_args: &rules
      articles: .data/bbc
      size: 200
      min_aspects: 2
      max_aspects: 3
      max_article_words: 300
      max_summary_words: 60
  test:
    class_path: aspectsum.data.Mixture
    init_args: {<<: *rules, split: test, size: 200}
  val_share: 0.15
  batch_size: 4
trainer:
  max_epochs: 1
  default_root_dir: runs/bbc_salas
