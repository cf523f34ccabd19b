# A very short run of T5-small on ACLSum, to try a loss on. ACLSum is downloaded unless --data.train.folder is set.
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: google-t5/t5-small
    view: per_aspect
    evidence: null # every aspect reads the same sentences, so the model has to find its own
    checker: null
    max_source_tokens: 128
    learning_rate: 1.0e-3
data:
  train: {class_path: aspectsum.data.ACLSum, init_args: {split: train}}
  val_share: 0
  batch_size: 4
trainer:
  max_steps: 10
  default_root_dir: runs/salas
