# SALAS, table 2: BertAbs on Historic Place.
base: [../base/historic_place.yaml, ../base/bert.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/historic_place_bert}
