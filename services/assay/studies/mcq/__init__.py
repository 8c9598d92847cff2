"""The mcq study as people meet it."""
