# Frermann and Klementiev, table 1: ub-PG-net, on unmixed articles.
base: [pg_net.yaml, base/unmixed.yaml]
trainer: {default_root_dir: runs/ub_pg_net}
