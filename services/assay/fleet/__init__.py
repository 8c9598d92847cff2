"""Workers, and a whole fleet on one machine."""
