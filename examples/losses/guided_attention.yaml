# Attention guided by ACLSum's highlights. It goes on top of salas.yaml or pointer.yaml. Run it in this folder:
#
#   aspectsum fit --config salas.yaml --config guided_attention.yaml
model:
  init_args:
    losses:
      guided_attention: {class_path: guided_attention.GuidedAttention, init_args: {weight: 1.0}}
