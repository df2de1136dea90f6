"""One scorer per file. A module here that defines `METRIC` is found by the registry."""
