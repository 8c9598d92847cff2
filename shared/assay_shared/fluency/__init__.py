"""What a suite with `study: fluency` may say."""
