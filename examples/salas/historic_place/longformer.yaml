# SALAS, table 2: Longformer on Historic Place.
base: [../base/historic_place.yaml, ../base/longformer.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/historic_place_longformer}
