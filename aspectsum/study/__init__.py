"""Rows and seeds in, tables out."""
