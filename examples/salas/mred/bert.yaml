# SALAS, table 1: BertAbs on MReD.
base: [../base/mred.yaml, ../base/bert.yaml, ../base/sent_ctrl.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/mred_bert}
