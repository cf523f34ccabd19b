# Frermann and Klementiev, table 1: ub-dec-attn, on unmixed articles.
base: [dec_attn.yaml, base/unmixed.yaml]
trainer: {default_root_dir: runs/ub_dec_attn}
