# SALAS, table 1. It needs a GPU, and has not been run at this scale.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: MMR (reference length), config: ../salas/mred/mmr.yaml, seeds: [0]}
  - {name: LexRank (reference length), config: ../salas/mred/lexrank.yaml, seeds: [0]}
  - {name: TextRank (reference length), config: ../salas/mred/textrank.yaml, seeds: [0]}
  - {name: TWAG, config: ../salas/mred/twag.yaml}
  - {name: Longformer, config: ../salas/mred/longformer.yaml}
  - {name: BertAbs, config: ../salas/mred/bert.yaml}
  - {name: SALAS-BERT, config: ../salas/mred/salas_bert.yaml}
  - {name: BART, config: ../salas/mred/bart.yaml}
  - {name: SALAS-BART, config: ../salas/mred/salas_bart.yaml}
baseline: BART
tables:
  mred:
    rows:
      - MMR (reference length)
      - LexRank (reference length)
      - TextRank (reference length)
      - {name: TWAG without the plan, row: TWAG, under: own_plan}
      - TWAG
      - Longformer
      - BertAbs
      - SALAS-BERT
      - BART
      - SALAS-BART
    under: [given_plan, own_plan] # the extractive systems take no plan, but are told its length
    columns: {R-1: rouge1, R-2: rouge2, R-L: rougeL, R-Lsum: rougeLsum, Words: words}
