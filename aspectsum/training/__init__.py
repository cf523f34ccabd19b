"""The optimizer, callbacks, processes and the data report."""
