"""Finding each clause's aspects and polarity with pretrained models, and no training."""
