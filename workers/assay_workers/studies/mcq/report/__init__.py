"""The mcq study's report."""
