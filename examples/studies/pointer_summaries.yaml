# Frermann and Klementiev, table 1, with the upper bounds. It needs a GPU, and has not been run at this scale.
#
#   aspectsum mix .data/cnndm .data/ma_news
#   aspectsum mix .data/cnndm .data/unmixed_news --max_aspects 1
output: runs/pointer # shared by the pointer-generator studies, so that no model is trained twice
seeds: [0, 1, 2]
rows:
  - {name: lead-3, config: ../pointer/lead_3.yaml, seeds: [0], evaluations: [test]}
  - {name: PG-net, config: ../pointer/pg_net.yaml, evaluations: [test]}
  - {name: enc-attn, config: ../pointer/enc_attn.yaml}
  - {name: dec-attn, config: ../pointer/dec_attn.yaml}
  - {name: sf, config: ../pointer/sf.yaml, evaluations: [test]}
  - {name: ub-lead-3, config: ../pointer/ub_lead_3.yaml, seeds: [0], evaluations: [test]}
  - {name: ub-PG-net, config: ../pointer/ub_pg_net.yaml, evaluations: [test]}
  - {name: ub-enc-attn, config: ../pointer/ub_enc_attn.yaml, evaluations: [test]}
  - {name: ub-dec-attn, config: ../pointer/ub_dec_attn.yaml, evaluations: [test]}
  - {name: ub-sf, config: ../pointer/ub_sf.yaml, evaluations: [test]}
evaluations:
  test: {}
  extract: {set: {model.extraction: {max_words: 100, fill: true}}}
tables:
  summaries:
    rows:
      - lead-3
      - PG-net
      - enc-attn
      - dec-attn
      - sf
      - {name: enc-attn-extract, row: enc-attn, evaluation: extract}
      - {name: dec-attn-extract, row: dec-attn, evaluation: extract}
    baseline: lead-3
    under: given_plan/per_aspect
    columns: &rouge {R-1: rouge1, R-2: rouge2, R-L: rougeL, R-Lsum: rougeLsum}
  upper_bounds:
    rows: [ub-lead-3, ub-PG-net, ub-enc-attn, ub-dec-attn, ub-sf]
    baseline: ub-lead-3
    under: given_plan/per_aspect
    columns: *rouge
