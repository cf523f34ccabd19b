"""Check: where does each sentence of a summary come from, and does it follow?"""
