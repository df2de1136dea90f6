"""Use cases for the saved models, connections, prompts, collections and comparisons."""
