"""The cleaning study: prepare, clean, fit, report."""
