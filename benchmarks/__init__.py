"""Timings. See docs/performance.md."""
