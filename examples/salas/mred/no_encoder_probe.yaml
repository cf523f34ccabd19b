# SALAS, table 3: w/o encoder probe on MReD.
base: [salas_bart.yaml, ../base/no_encoder_probe.yaml]
trainer: {default_root_dir: runs/mred_no_encoder_probe}
