# Aspect markers beside a matched run without them, on MReD-small. Each run takes under an hour on one core.
# With a GPU, drop mred_small_cpu.yaml and use three seeds.
config: [../../examples/mred_small.yaml, ../../examples/mred_small_cpu.yaml]
seeds: [0]
set: # so that the markers are all that differs
  model.checker: null
  model.decoding.min_tokens: 20
  model.decoding.min_relative_length: 0.0
rows:
  - {name: markers, evaluations: [test]}
  - {name: no markers, set: {model.markers: false}}
evaluations:
  test: {set: {model.decoding.precision: bf16}}
  # Is the gain from length alone? This makes the run without markers write about as much.
  longer: {set: {model.decoding.precision: bf16, model.decoding.min_tokens: 100}}
baseline: no markers
tables:
  given:
    rows: &rows [no markers, {name: "no markers, longer", row: no markers, evaluation: longer}, markers]
    under: given_plan
    columns: &columns [rouge1, rouge2, rougeL, structure, words]
  own: {rows: *rows, under: own_plan, columns: *columns}
