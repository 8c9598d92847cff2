"""`check` and `clean`: working on a user's file, with no suite to write."""
