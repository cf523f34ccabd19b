# SALAS, table 2: BART on Plant. It is also table 3's "w/o AILoss".
base: [salas_bart.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/plant_bart}
