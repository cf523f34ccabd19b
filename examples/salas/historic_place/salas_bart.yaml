# SALAS, table 2: SALAS-BART on Historic Place.
base: [../base/historic_place.yaml, ../base/bart.yaml]
trainer: {default_root_dir: runs/historic_place_salas_bart}
