"""A sample FAQ bot, and the workspace that evaluates it."""
