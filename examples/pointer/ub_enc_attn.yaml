# Frermann and Klementiev, table 1: ub-enc-attn, on unmixed articles.
base: [enc_attn.yaml, base/unmixed.yaml]
trainer: {default_root_dir: runs/ub_enc_attn}
