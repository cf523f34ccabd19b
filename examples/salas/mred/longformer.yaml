# SALAS, table 1: Longformer on MReD.
base: [../base/mred.yaml, ../base/longformer.yaml, ../base/sent_ctrl.yaml, ../base/no_ailoss.yaml]
trainer: {default_root_dir: runs/mred_longformer}
