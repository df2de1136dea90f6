"""A|B: a run against a baseline."""
