# A pointer-generator on mixes of two or three short BBC articles, mixed afresh for each epoch.
# Validation and test documents are mixed from articles that are never trained on.
#
# Put the BBC News Summary corpus ("News Articles" and "Summaries") in .data/bbc, or set
# --data.train.articles and --data.test.articles.
#
#   aspectsum fit --config examples/bbc.yaml --model.mechanisms '[DecoderAttention]'
#   aspectsum test --ckpt_path runs/bbc/model
model:
  class_path: aspectsum.PointerGenerator
data:
  train:
    class_path: aspectsum.data.Mixture
    init_args: &rules
      articles: .data/bbc
      size: 800
      min_aspects: 2
      max_aspects: 3
      max_article_words: 300
      max_summary_words: 60
  test:
    class_path: aspectsum.data.Mixture
    init_args: {<<: *rules, split: test, size: 200}
  batch_size: 16
trainer:
  max_epochs: 3 # there are only 768 training articles, and longer runs overfit them
  check_val_every_n_epoch: 3 # the likelihood is best after one epoch, but ROUGE goes on rising
  default_root_dir: runs/bbc
