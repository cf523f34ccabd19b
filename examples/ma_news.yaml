# The pointer-generator paper's recipe on MA-News, with encoder attention as it is printed. It needs a GPU.
#
#   aspectsum mix .data/cnndm .data/ma_news
#   aspectsum fit --config examples/ma_news.yaml
#
# The paper's other rows are in pointer/. This differs from the paper in these ways:
# - The documents are mixed anew by its rules, with this package's sentence and word splitters.
# - The vocabulary has the words that are in the most examples, not those that occur most often.
# - Training stops after at most 20 epochs.
base: pointer/base/mixed.yaml
model:
  class_path: aspectsum.PointerGenerator
  init_args:
    mechanisms:
      - {class_path: aspectsum.mechanisms.EncoderAttention, init_args: {as_printed: true}}
    hidden_size: 256
    embedding_size: 128
    attention_size: 512
    vocabulary_size: 50000
    min_word_count: 1
    input_feeding: true
    coverage: false
    continuation: false
    dropout: 0.0
    max_source_tokens: 2000
    long_input: start
    max_target_tokens: 100
    losses: {document_aspects: null}
    optimizer: adagrad
    learning_rate: 0.15
    weight_decay: 0.0
    warmup_steps: 0
    linear_decay: false
    max_grad_norm: 2.0
    replace_below: 0.0
    decoding:
      beams: 4
      min_tokens: 35
      max_tokens: 100
      no_repeat_ngram: 0
      early_stopping: true
      min_relative_length: 0.0
data:
  batch_size: 16
  max_tokens: 40000
trainer:
  max_epochs: 20
  default_root_dir: runs/ma_news
