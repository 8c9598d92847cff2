"""Models that probes, steps and scorers share: linear ones, and loading and training networks."""
