# SALAS, table 1: LexRank on MReD.
base: ../base/mred.yaml
model: {class_path: aspectsum.baselines.LexRank, init_args: {sentences: reference}}
trainer: {default_root_dir: runs/mred_lexrank}
