"""Use cases that prepare, try out and execute runs."""
