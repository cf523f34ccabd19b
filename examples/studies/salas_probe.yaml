# SALAS, table 4, on MReD. No detector sees the plan. It needs a GPU, and has not been run at this scale.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: SALAS-BART, config: ../salas/mred/salas_bart.yaml}
  - {name: TWAG, config: ../salas/mred/twag.yaml}
tables:
  probe:
    rows: [SALAS-BART, TWAG, {name: constant, row: SALAS-BART, under: detection/constant}]
    under: [detection/probe, detection/classifier]
    columns: [micro_precision, micro_recall, micro_f1, macro_precision, macro_recall, macro_f1]
