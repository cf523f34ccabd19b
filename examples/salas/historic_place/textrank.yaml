# SALAS, table 2: TextRank on Historic Place. The paper does not say how many sentences it takes.
base: ../base/historic_place.yaml
model: {class_path: aspectsum.baselines.TextRank, init_args: {sentences: reference}}
trainer: {default_root_dir: runs/historic_place_textrank}
