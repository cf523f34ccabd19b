# Every GPU of each machine, with a copy of the model on each. It goes on top of any recipe:
#
#   aspectsum fit --config examples/mred_small.yaml --config examples/ddp.yaml
#
# A step has data.batch_size × devices × num_nodes × accumulate_grad_batches examples. For several machines,
# set num_nodes and start the command on each, with torchrun or SLURM. See docs/scaling.md.
trainer:
  strategy: ddp
  devices: auto
  num_nodes: 1
