# MReD-small in about an hour on one CPU core with bf16 instructions. It goes on top of mred_small.yaml:
#
#   aspectsum fit --config examples/mred_small.yaml --config examples/mred_small_cpu.yaml
#   aspectsum test --ckpt_path runs/mred_small_cpu/model
model:
  init_args:
    max_source_tokens: 512
    backbone_config: {attention_dropout: 0.0, activation_dropout: 0.0} # drawing their masks is slow on a CPU
data:
  test_sample: 200
trainer:
  max_epochs: 5
  precision: bf16-mixed
  default_root_dir: runs/mred_small_cpu
