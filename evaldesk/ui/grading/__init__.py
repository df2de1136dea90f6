"""Where people grade outputs, and what they do with their grades."""
