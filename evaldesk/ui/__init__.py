"""The window. Only this package imports Qt."""

# Before Qt, which loads the system's libexpat for its fonts. Python's may be newer, and could then read no XLSX file.
import pyexpat  # noqa: F401
