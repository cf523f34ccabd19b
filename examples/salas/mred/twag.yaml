# SALAS, table 1: TWAG on MReD.
base: [../base/mred.yaml, ../base/twag.yaml]
trainer: {default_root_dir: runs/mred_twag}
