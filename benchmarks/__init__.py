"""Timings. See docs/performance.md."""

# Before any benchmark imports Qt, for the reason that this package gives.
import evaldesk.ui  # noqa: F401
