# Frermann and Klementiev, table 1: enc-attn.
base: ../ma_news.yaml
trainer: {default_root_dir: runs/enc_attn}
