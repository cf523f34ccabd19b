# SALAS, table 2: TextRank on Plant. The paper does not say how many sentences it takes.
base: ../base/plant.yaml
model: {class_path: aspectsum.baselines.TextRank, init_args: {sentences: reference}}
trainer: {default_root_dir: runs/plant_textrank}
