# The whole of MReD, sent-ctrl. The paper names no source variant: MReD's own instructions use rate_concat.
# Put github.com/Shen-Chenhui/MReD in .data/mred, or set --data.train.folder and its like.
data:
  train:
    class_path: aspectsum.data.MReD
    init_args: &corpus {folder: .data/mred, source: rate_concat, control: sent-ctrl, split: train}
  val:
    class_path: aspectsum.data.MReD
    init_args: {<<: *corpus, split: val}
  test:
    class_path: aspectsum.data.MReD
    init_args: {<<: *corpus, split: test}
