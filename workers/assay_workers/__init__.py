"""What computes: data, defects, cleaners, probes, studies and the report."""
