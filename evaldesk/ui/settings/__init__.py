"""Models, AI connections, the result receiver and general settings."""
