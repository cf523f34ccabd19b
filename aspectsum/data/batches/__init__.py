"""Encoded rows, the plan of an epoch, and the cache."""
