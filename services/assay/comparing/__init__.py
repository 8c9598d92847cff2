"""Comparing two runs, from their records and per-row artifacts."""
