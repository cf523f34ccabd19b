# SALAS, table 1: BART on MReD. It is also table 3's "w/o AILoss".
base: [salas_bart.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/mred_bart}
