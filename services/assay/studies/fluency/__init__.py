"""The fluency study as people meet it."""
