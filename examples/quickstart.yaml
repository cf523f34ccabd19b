# SALAS on generated product reviews: about two minutes on two CPU cores. It downloads T5-small (240 MB).
#
#   aspectsum fit --config examples/quickstart.yaml
#   aspectsum test --ckpt_path runs/quickstart/model
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: google-t5/t5-small
    backbone_config: {dropout_rate: 0.0} # one pass over the data cannot overfit
    learning_rate: 1.0e-3
    probe_learning_rate: 2.0e-2
data:
  train:
    class_path: aspectsum.data.ProductReviews
    init_args: {size: 1300, seed: 0}
  test:
    class_path: aspectsum.data.ProductReviews
    init_args: {size: 100, seed: 5}
  val_share: 0.08
trainer:
  max_epochs: 1
  default_root_dir: runs/quickstart
