# Put WikiAsp's Plant folder in .data/wikiasp, or set --data.train.folder and its like.
data:
  train:
    class_path: aspectsum.data.WikiAsp
    init_args: &corpus {folder: .data/wikiasp, domain: Plant, split: train}
  val:
    class_path: aspectsum.data.WikiAsp
    init_args: {<<: *corpus, split: val}
  test:
    class_path: aspectsum.data.WikiAsp
    init_args: {<<: *corpus, split: test}
