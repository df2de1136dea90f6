"""Use cases that read, compare, review and export runs."""
