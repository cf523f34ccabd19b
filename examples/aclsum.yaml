# SALAS on ACLSum's 100 training papers, in a few minutes on one CPU core with bf16 instructions.
#
# Put ACLSum's train.jsonl, val.jsonl and test.jsonl in .data/aclsum, or set --data.train.folder and its like.
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: facebook/bart-base
    backbone_config: {attention_dropout: 0.0, activation_dropout: 0.0}
    max_source_tokens: 384
    learning_rate: 1.0e-4
data:
  train: {class_path: aspectsum.data.ACLSum, init_args: {folder: .data/aclsum, split: train}}
  val: {class_path: aspectsum.data.ACLSum, init_args: {folder: .data/aclsum, split: val}}
  test: {class_path: aspectsum.data.ACLSum, init_args: {folder: .data/aclsum, split: test}}
  batch_size: 4
trainer:
  max_epochs: 3
  precision: bf16-mixed
  default_root_dir: runs/aclsum
