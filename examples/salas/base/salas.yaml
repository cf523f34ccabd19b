# The SALAS paper's training: AdamW at 1e-5, no markers, and as much of the source's start as the backbone can read.
#
# The paper gives no λ, batch size, schedule or number of epochs. λ is 0.5 as in the authors' code; the schedule, the
# probes' learning rate and early stopping are this package's. The probe losses are means over tokens, where the
# paper's equations have sums. Documents are parted by end tokens.
model:
  class_path: aspectsum.Salas
  init_args:
    markers: false
    long_input: start
    learning_rate: 1.0e-5
    request_dropout: 1.0 # the model finds its own plan, as on WikiAsp
    losses: {document_aspects: 0.5, summary_aspects: 0.5, consistency: 0.5}
    checker: words
    replace_below: 0.0
    decoding:
      beams: 4
      no_repeat_ngram: 3
      min_tokens: 20
      max_tokens: 400
      min_relative_length: 0.0
data:
  batch_size: 2
trainer:
  accumulate_grad_batches: 4
  max_epochs: 20
