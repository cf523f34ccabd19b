# SALAS, table 1: MMR on MReD.
base: ../base/mred.yaml
model: {class_path: aspectsum.baselines.MMR, init_args: {sentences: reference}}
trainer: {default_root_dir: runs/mred_mmr}
