# BART as MReD's published command trains it, which is the baseline that the SALAS paper quotes and keeps in line with:
# from bart-large-cnn and with that model's search, on the first 1,024 tokens, for three epochs of one paper a step.
#
# It differs from that command in these ways:
# - The learning rate is the SALAS paper's 1e-5, not 5e-5.
# - MReD's code can stretch BART's positions past 1,024. This cannot: with a larger max_source_tokens, the encoder
#   reads the source in separate windows of 1,024 tokens.
# - The plan and the reviews are parted by end tokens, not by "==>" and "<REVBREAK>", and "<sep>" is a line break.
# - The epoch with the best validation loss is kept, not the last.
base: bart.yaml
model:
  init_args:
    backbone: facebook/bart-large-cnn
    max_target_tokens: 400
    warmup_steps: 0
    weight_decay: 0.0
    decoding:
      beams: 4
      no_repeat_ngram: 3
      min_tokens: 20
      max_tokens: 400
      length_penalty: 2.0
      early_stopping: true
      min_relative_length: 0.0
data:
  batch_size: 1
trainer:
  accumulate_grad_batches: 1
  max_epochs: 3
