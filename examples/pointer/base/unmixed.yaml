# The articles that MA-News is mixed from, one to a document:
#
#   aspectsum mix .data/cnndm .data/unmixed_news --max_aspects 1
data:
  train: .data/unmixed_news/train.jsonl
  val: .data/unmixed_news/val.jsonl
  test: .data/unmixed_news/test.jsonl
