"""AI connections: calling the app under test, and reading its replies."""
