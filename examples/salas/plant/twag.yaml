# SALAS, table 2: TWAG on Plant.
base: [../base/plant.yaml, ../base/twag.yaml]
trainer: {default_root_dir: runs/plant_twag}
