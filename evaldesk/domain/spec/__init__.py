"""The eval spec and its sections."""
