"""The base LightningModule and the model families."""
