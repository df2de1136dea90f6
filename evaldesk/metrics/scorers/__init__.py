"""One metric per file. The file is named after the metric's kind, and defines `METRIC`."""
