"""Evaldesk: evaluate AI apps on the desktop, with no code."""

__version__ = "0.1.0"
