# Frermann and Klementiev, table 1: enc-attn-extract. It trains as enc-attn does.
base: enc_attn.yaml
model:
  init_args:
    extraction: {max_words: 100, fill: true}
trainer: {default_root_dir: runs/enc_attn_extract}
