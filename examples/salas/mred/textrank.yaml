# SALAS, table 1: TextRank on MReD.
base: ../base/mred.yaml
model: {class_path: aspectsum.baselines.TextRank, init_args: {sentences: reference}}
trainer: {default_root_dir: runs/mred_textrank}
