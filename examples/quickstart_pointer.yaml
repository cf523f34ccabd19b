# A pointer-generator on generated product reviews: under a minute on two CPU cores. It downloads nothing.
#
#   aspectsum fit --config examples/quickstart_pointer.yaml
#   aspectsum test --ckpt_path runs/quickstart_pointer/model
model:
  class_path: aspectsum.PointerGenerator
data:
  train:
    class_path: aspectsum.data.ProductReviews
    init_args: {size: 3000, seed: 0}
  test:
    class_path: aspectsum.data.ProductReviews
    init_args: {size: 100, seed: 5}
  batch_size: 32
trainer:
  max_epochs: 6
  default_root_dir: runs/quickstart_pointer
