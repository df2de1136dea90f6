"""The one reading of a text that every metric shares: its answer, its quantities and its words."""
