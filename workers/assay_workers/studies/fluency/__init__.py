"""The fluency study: from a clean corpus to a ranked, evaluated scorer of fluency."""
