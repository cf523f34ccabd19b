# SALAS, table 2: TWAG on Historic Place.
base: [../base/historic_place.yaml, ../base/twag.yaml]
trainer: {default_root_dir: runs/historic_place_twag}
