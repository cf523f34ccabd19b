"""Readers of published corpora, and the quickstart's generated one."""
