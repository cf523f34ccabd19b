# SALAS, table 2: BertAbs on Plant.
base: [../base/plant.yaml, ../base/bert.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/plant_bert}
