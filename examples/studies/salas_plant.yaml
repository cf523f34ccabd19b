# SALAS, table 2: Plant. It needs a GPU, and has not been run at this scale.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: TextRank (reference length), config: ../salas/plant/textrank.yaml, seeds: [0]}
  - {name: TWAG, config: ../salas/plant/twag.yaml}
  - {name: BertAbs, config: ../salas/plant/bert.yaml}
  - {name: Longformer, config: ../salas/plant/longformer.yaml}
  - {name: SALAS-Longformer, config: ../salas/plant/salas_longformer.yaml}
  - {name: BART, config: ../salas/plant/bart.yaml}
  - {name: SALAS-BART, config: ../salas/plant/salas_bart.yaml}
baseline: BART
tables:
  plant:
    under: own_plan
    columns: {R-1: rouge1, R-2: rouge2, R-L: rougeL, R-Lsum: rougeLsum, Words: words}
