# Unlikelihood of the other aspects' words. It goes on top of salas.yaml or pointer.yaml. Run it in this folder:
#
#   aspectsum fit --config salas.yaml --config unlikelihood.yaml
model:
  init_args:
    losses:
      unlikelihood: {class_path: unlikelihood.OtherAspectsWords, init_args: {weight: 5.0}}
