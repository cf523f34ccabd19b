"""Sentences, words and numbers. It knows only strings."""
