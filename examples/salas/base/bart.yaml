base: salas.yaml
model:
  init_args:
    backbone: facebook/bart-large
    max_source_tokens: 1024
    gradient_checkpointing: true # for the paper's card of 24 GB
