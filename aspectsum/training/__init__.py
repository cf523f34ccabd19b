"""The optimizer, validation, callbacks, processes and the data report."""
