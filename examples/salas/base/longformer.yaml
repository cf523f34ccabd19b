# The encoder gets a fresh transformer decoder. The paper gives neither its size nor a learning rate of its own.
base: salas.yaml
model:
  init_args:
    backbone: allenai/longformer-base-4096
    max_source_tokens: 4096
    decoder_learning_rate: 5.0e-4
