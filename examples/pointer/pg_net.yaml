# Frermann and Klementiev, table 1: PG-net, which never sees the aspect.
base: ../ma_news.yaml
model:
  init_args:
    mechanisms: []
trainer: {default_root_dir: runs/pg_net}
