"""The Evaluate wizard."""
