# Ranking of candidate summaries. It goes on top of salas.yaml or pointer.yaml. Run it in this folder:
#
#   aspectsum fit --config salas.yaml --config ranking.yaml
model:
  init_args:
    losses:
      ranking: {class_path: ranking.Ranking, init_args: {weight: 1.0}}
