"""The cleaning study's report."""
