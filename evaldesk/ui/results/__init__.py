"""The views of one case's result, which runs, comparisons and the editors' trials share."""
