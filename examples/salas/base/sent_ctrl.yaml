# sent-ctrl always has the plan in the input, so "given plan" is the paper's row.
model:
  init_args: {request_dropout: 0.0}
