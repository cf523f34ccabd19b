"""The writer that prompts a served language model."""
