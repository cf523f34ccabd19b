# L1 and L4.
model:
  init_args:
    losses: {summary_aspects: null, consistency: null}
