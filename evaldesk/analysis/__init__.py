"""Distributions, comparisons and dataset checks, as pure functions."""
