"""Running a suite under every combination of some values, and comparing the runs."""
