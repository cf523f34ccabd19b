# A short run of a pointer-generator on ACLSum, to try a loss on. It is downloaded unless --data.train.folder is set.
model:
  class_path: aspectsum.PointerGenerator
  init_args:
    evidence: null # every aspect reads the same sentences, so the model has to find its own
    checker: null
    max_source_tokens: 160
data:
  train: {class_path: aspectsum.data.ACLSum, init_args: {split: train}}
  val_share: 0
  batch_size: 8
trainer:
  max_epochs: 3
  default_root_dir: runs/pointer
