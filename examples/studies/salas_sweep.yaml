# SALAS, section 4.6: ROUGE against λ2, on MReD's validation papers. It needs a GPU, and has not been run at this scale.
#
# The paper steps from 0 to 1 with a loss that sums over the summary. Ours is a mean, so its 1 is about 150 here.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
split: val
config: ../salas/mred/salas_bart.yaml
rows:
  - {name: without L2, set: {model.losses.summary_aspects: null}}
  - {name: λ2, sweep: {model.losses.summary_aspects: [0.05, 0.5, 5, 15, 50, 150]}}
baseline: without L2
tables:
  sweep:
    under: given_plan
    columns: {R-1: rouge1, R-2: rouge2, R-L: rougeL}
    plot: model.losses.summary_aspects
