"""What a suite with `study: fluency` may say, and what its run finds."""
