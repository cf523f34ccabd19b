# SALAS, table 3: w/o decoder probe on Plant.
base: [salas_bart.yaml, ../base/no_decoder_probe.yaml]
trainer: {default_root_dir: runs/plant_no_decoder_probe}
