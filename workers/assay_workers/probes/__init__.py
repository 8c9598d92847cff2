"""Models that are trained on an arm in order to measure it."""
