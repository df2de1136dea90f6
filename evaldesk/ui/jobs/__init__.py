"""The jobs that are going, and their spending caps."""
