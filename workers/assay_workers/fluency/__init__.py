"""From a clean corpus to an evaluator of fluency, and its benchmark."""
