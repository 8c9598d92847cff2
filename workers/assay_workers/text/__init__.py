"""Text as numbers: what probes and steps share."""
