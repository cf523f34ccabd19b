# BART's weights, gradients and optimizer state, divided among the GPUs. It goes on top of a recipe for Salas:
#
#   aspectsum fit --config examples/mred.yaml --config examples/fsdp.yaml
#
# It is for `fit` alone. Test the saved model on one GPU, or with ddp.yaml. See docs/scaling.md.
trainer:
  strategy: {class_path: aspectsum.ShardedLayers}
  devices: auto
  num_nodes: 1
