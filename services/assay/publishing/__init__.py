"""Sending a run's numbers to Weights & Biases, and nothing else."""
