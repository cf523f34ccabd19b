# SALAS, table 2: SALAS-Longformer on Plant.
base: [../base/plant.yaml, ../base/longformer.yaml]
trainer: {default_root_dir: runs/plant_salas_longformer}
