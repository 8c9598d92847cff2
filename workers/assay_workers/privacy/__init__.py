"""Finding personal data in texts, replacing it, and measuring what is left."""
