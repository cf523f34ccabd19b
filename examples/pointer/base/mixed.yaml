# MA-News:
#
#   aspectsum mix .data/cnndm .data/ma_news
data:
  train: .data/ma_news/train.jsonl
  val: .data/ma_news/val.jsonl
  test: .data/ma_news/test.jsonl
