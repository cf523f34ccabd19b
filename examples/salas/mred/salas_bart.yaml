# SALAS, table 1: SALAS-BART on MReD.
base: [../base/mred.yaml, ../base/bart_mred.yaml, ../base/sent_ctrl.yaml]
trainer: {default_root_dir: runs/mred_salas_bart}
