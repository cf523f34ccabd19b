# Frermann and Klementiev, table 1: ub-sf, on unmixed articles.
base: [sf.yaml, base/unmixed.yaml]
trainer: {default_root_dir: runs/ub_sf}
