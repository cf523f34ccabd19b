# SALAS, table 2: SALAS-BART on Plant.
base: [../base/plant.yaml, ../base/bart.yaml]
trainer: {default_root_dir: runs/plant_salas_bart}
