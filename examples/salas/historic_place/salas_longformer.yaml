# SALAS, table 2: SALAS-Longformer on Historic Place.
base: [../base/historic_place.yaml, ../base/longformer.yaml]
trainer: {default_root_dir: runs/historic_place_salas_longformer}
