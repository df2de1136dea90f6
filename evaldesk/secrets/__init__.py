"""Keeping secrets out of workspaces, exports and logs."""
