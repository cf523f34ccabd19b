# SALAS, table 2: Longformer on Plant.
base: [../base/plant.yaml, ../base/longformer.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/plant_longformer}
