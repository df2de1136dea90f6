"""The lists of datasets and of runs."""
