# Frermann and Klementiev, table 1: dec-attn.
base: ../ma_news.yaml
model:
  init_args:
    mechanisms: [{class_path: aspectsum.mechanisms.DecoderAttention, init_args: {as_printed: true}}]
trainer: {default_root_dir: runs/dec_attn}
