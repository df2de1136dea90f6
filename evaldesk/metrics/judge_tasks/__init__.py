"""What metrics ask of the judge: to label items, to rate an output, or to name themes."""
