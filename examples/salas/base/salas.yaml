# The SALAS paper's training: AdamW at 1e-5, no markers, and a source that is cut to the backbone's positions.
# The paper gives no λ, batch size or number of epochs. λ is 0.5 as in the authors' code, and early stopping ends the run.
model:
  class_path: aspectsum.Salas
  init_args:
    markers: false
    learning_rate: 1.0e-5
    request_dropout: 1.0 # the model finds its own plan, as on WikiAsp
    losses: {document_aspects: 0.5, summary_aspects: 0.5, consistency: 0.5}
    decoding: {beams: 4, no_repeat_ngram: 3, min_tokens: 20, max_tokens: 400}
data:
  batch_size: 2
trainer:
  accumulate_grad_batches: 4
  max_epochs: 20
