# MReD-small: train on MReD's 665 validation papers, a tenth of them held out, and test on its 674 test
# papers. The source is each paper's longest review. This is not the protocol of the SALAS paper.
#
# Put github.com/Shen-Chenhui/MReD in .data/mred, or set --data.train.folder and --data.test.folder.
#
#   aspectsum fit --config examples/mred_small.yaml
#   aspectsum test --ckpt_path runs/mred_small/model
model:
  class_path: aspectsum.Salas
  init_args:
    backbone: facebook/bart-base
    learning_rate: 5.0e-5
    max_source_tokens: 1024
    decoding: {beams: 4, no_repeat_ngram: 3, max_tokens: 300}
data:
  train:
    class_path: aspectsum.data.MReD
    init_args: {folder: .data/mred, split: val, source: longest}
  test:
    class_path: aspectsum.data.MReD
    init_args: {folder: .data/mred, split: test, source: longest}
  batch_size: 8
trainer:
  max_epochs: 8
  default_root_dir: runs/mred_small
