"""Check and time aspectsum on a GPU."""
