"""A run: its dashboard, its cases and A|B."""
