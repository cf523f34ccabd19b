# L4 alone: the plain backbone.
model:
  init_args:
    losses: {document_aspects: null, summary_aspects: null, consistency: null}
