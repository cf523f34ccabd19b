# SALAS, table 3: w/o encoder probe on Historic Place.
base: [salas_bart.yaml, ../base/no_encoder_probe.yaml]
trainer: {default_root_dir: runs/historic_place_no_encoder_probe}
