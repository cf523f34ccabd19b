"""Long jobs, which write their results as they are made and resume after a stop."""
