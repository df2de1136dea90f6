"""Scoring: the metrics in `scorers/`, the registry that finds them, and what they share."""
