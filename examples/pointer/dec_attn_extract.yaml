# Frermann and Klementiev, table 1: dec-attn-extract. It trains as dec-attn does.
base: dec_attn.yaml
model:
  init_args:
    extraction: {max_words: 100, fill: true}
trainer: {default_root_dir: runs/dec_attn_extract}
