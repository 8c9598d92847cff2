"""A run's life outside the workers: it is planned, started, followed, taken up and deleted."""
