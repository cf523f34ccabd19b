# SALAS, table 2: Historic Place. It needs a GPU, and has not been run at this scale.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: TextRank (reference length), config: ../salas/historic_place/textrank.yaml, seeds: [0]}
  - {name: TWAG, config: ../salas/historic_place/twag.yaml}
  - {name: BertAbs, config: ../salas/historic_place/bert.yaml}
  - {name: Longformer, config: ../salas/historic_place/longformer.yaml}
  - {name: SALAS-Longformer, config: ../salas/historic_place/salas_longformer.yaml}
  - {name: BART, config: ../salas/historic_place/bart.yaml}
  - {name: SALAS-BART, config: ../salas/historic_place/salas_bart.yaml}
baseline: BART
tables:
  historic_place:
    under: own_plan
    columns: {R-1: rouge1, R-2: rouge2, R-L: rougeL, R-Lsum: rougeLsum, Words: words}
