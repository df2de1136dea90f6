"""Choosing and setting up metrics."""
