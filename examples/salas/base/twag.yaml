# The SALAS paper gives no settings for TWAG. These sizes are those of the pointer-generator that it builds on.
# docs/baselines.md says how the model differs from the published one.
model:
  class_path: aspectsum.baselines.Twag
  init_args:
    soft: true
    long_input: start # of each aspect's sentences
    hidden_size: 256
    embedding_size: 128
    vocabulary_size: 50000
    learning_rate: 1.0e-3
    replace_below: 0.0
    decoding:
      beams: 4
      no_repeat_ngram: 3
      min_tokens: 20
      max_tokens: 400
      min_relative_length: 0.0
data:
  batch_size: 4
trainer:
  accumulate_grad_batches: 4
  max_epochs: 20
