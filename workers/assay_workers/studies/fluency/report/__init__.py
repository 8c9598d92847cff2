"""The fluency study's report."""
