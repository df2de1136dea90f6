"""What the screens for saved models, connections, prompts and collections share."""
