# Frermann and Klementiev, table 1: lead-3, the same for every requested aspect.
base: base/mixed.yaml
model: {class_path: aspectsum.baselines.Lead, init_args: {sentences: 3, view: per_aspect}}
trainer: {default_root_dir: runs/lead_3}
