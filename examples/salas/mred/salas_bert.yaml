# SALAS, table 1: SALAS-BERT on MReD.
base: [../base/mred.yaml, ../base/bert.yaml, ../base/sent_ctrl.yaml]
trainer: {default_root_dir: runs/mred_salas_bert}
