"""Prompt Studio."""
