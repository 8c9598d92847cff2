"""Scores, paired tests and verdicts. docs/verdicts.md gives the method."""
