"""Batch mode: half the price, for replies that may take a day."""
