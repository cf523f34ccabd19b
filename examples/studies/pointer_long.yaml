# Frermann and Klementiev, figure 3: models trained on MA-News, on real articles of average and of great length.
# It needs a GPU, and has not been run at this scale.
#
#   aspectsum mix .data/cnndm .data/unmixed_news --max_aspects 1
#   aspectsum mix .data/cnndm .data/long_news --train 0 --val 0 --max_aspects 1 \
#     --min_article_words 2000 --max_article_words 100000 --max_document_words 100000
#
# `mix` draws articles with replacement: give --test no more than the number of articles that it prints.
output: runs/pointer # shared by the pointer-generator studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: PG-net, config: ../pointer/pg_net.yaml}
  - {name: enc-attn, config: ../pointer/enc_attn.yaml}
  - {name: dec-attn, config: ../pointer/dec_attn.yaml}
  - {name: sf, config: ../pointer/sf.yaml}
evaluations:
  average: {set: {data.test: .data/unmixed_news/test.jsonl}, best_aspect: true}
  long: {set: {data.test: .data/long_news/test.jsonl}, best_aspect: true}
baseline: PG-net
tables:
  long_documents:
    columns:
      avg true: {evaluation: average, score: given_plan/rouge1}
      avg best: {evaluation: average, score: best_aspect/rouge1}
      long true: {evaluation: long, score: given_plan/rouge1}
      long best: {evaluation: long, score: best_aspect/rouge1}
    plot: bars
