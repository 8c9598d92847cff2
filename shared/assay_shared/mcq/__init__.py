"""What a suite with `study: mcq` may say, and what its run finds."""
