# SALAS, table 3: w/o decoder probe on Historic Place.
base: [salas_bart.yaml, ../base/no_decoder_probe.yaml]
trainer: {default_root_dir: runs/historic_place_no_decoder_probe}
