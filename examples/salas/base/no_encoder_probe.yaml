# L2 and L4. L3 takes its target from the encoder probe, so it goes too.
model:
  init_args:
    losses: {document_aspects: null, consistency: null}
