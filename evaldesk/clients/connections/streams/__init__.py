"""Streamed replies. To add a protocol, write a module with a `PROTOCOL` and name it in `protocols.py`."""
