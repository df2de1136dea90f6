"""Use cases for datasets and their cases."""
