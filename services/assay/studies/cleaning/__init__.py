"""The cleaning study as people meet it."""
