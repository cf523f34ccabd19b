# The SALAS paper's recipe on the whole of MReD: BART-large, sent-ctrl, AdamW at 1e-5. It needs a GPU.
#
# The paper gives no λ, batch size, number of epochs or source variant. λ is 0.5 as in the authors' code,
# rate_concat is the variant that MReD's own instructions use, and early stopping ends the run.
#
# Put github.com/Shen-Chenhui/MReD in .data/mred, or set --data.train.folder and its like.
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: facebook/bart-large
    learning_rate: 1.0e-5
    request_dropout: 0.0 # sent-ctrl always has the plan in the input, so "given plan" is the paper's row
    losses: {document_aspects: 0.5, summary_aspects: 0.5, consistency: 0.5}
    decoding: {beams: 4, no_repeat_ngram: 3, min_tokens: 20, max_tokens: 400}
data:
  train:
    class_path: aspectsum.data.MReD
    init_args: {folder: .data/mred, split: train, source: rate_concat, control: sent-ctrl}
  val:
    class_path: aspectsum.data.MReD
    init_args: {folder: .data/mred, split: val, source: rate_concat, control: sent-ctrl}
  test:
    class_path: aspectsum.data.MReD
    init_args: {folder: .data/mred, split: test, source: rate_concat, control: sent-ctrl}
  batch_size: 2
trainer:
  accumulate_grad_batches: 4
  max_epochs: 20
  default_root_dir: runs/mred
