# SALAS, table 3, with matched runs. It needs a GPU, and has not been run at this scale.
output: runs/salas # shared by the SALAS studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: MReD SALAS, config: ../salas/mred/salas_bart.yaml}
  - {name: MReD w/o encoder probe, config: ../salas/mred/no_encoder_probe.yaml}
  - {name: MReD w/o decoder probe, config: ../salas/mred/no_decoder_probe.yaml}
  - {name: MReD w/o AILoss, config: ../salas/mred/bart.yaml}
  - {name: Historic Place SALAS, config: ../salas/historic_place/salas_bart.yaml}
  - {name: Historic Place w/o encoder probe, config: ../salas/historic_place/no_encoder_probe.yaml}
  - {name: Historic Place w/o decoder probe, config: ../salas/historic_place/no_decoder_probe.yaml}
  - {name: Historic Place w/o AILoss, config: ../salas/historic_place/bart.yaml}
  - {name: Plant SALAS, config: ../salas/plant/salas_bart.yaml}
  - {name: Plant w/o encoder probe, config: ../salas/plant/no_encoder_probe.yaml}
  - {name: Plant w/o decoder probe, config: ../salas/plant/no_decoder_probe.yaml}
  - {name: Plant w/o AILoss, config: ../salas/plant/bart.yaml}
tables:
  ablations_mred:
    rows:
      - MReD SALAS
      - MReD w/o encoder probe
      - MReD w/o decoder probe
      - MReD w/o AILoss
    baseline: MReD w/o AILoss
    under: given_plan
    columns: &rouge {R-1: rouge1, R-2: rouge2, R-L: rougeL, R-Lsum: rougeLsum, Words: words}
  ablations_historic_place:
    rows:
      - Historic Place SALAS
      - Historic Place w/o encoder probe
      - Historic Place w/o decoder probe
      - Historic Place w/o AILoss
    baseline: Historic Place w/o AILoss
    under: own_plan
    columns: *rouge
  ablations_plant:
    rows:
      - Plant SALAS
      - Plant w/o encoder probe
      - Plant w/o decoder probe
      - Plant w/o AILoss
    baseline: Plant w/o AILoss
    under: own_plan
    columns: *rouge
