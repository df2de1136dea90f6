"""A dataset: its table of cases, the case editor and the check."""
