"""A real language model on this machine, to run the example suites against."""
