"""What a suite with `study: cleaning` may say, and what its run finds."""
