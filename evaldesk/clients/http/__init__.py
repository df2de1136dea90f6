"""Sending and receiving HTTP. No other package imports an HTTP library."""
