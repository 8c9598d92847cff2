"""Each study as people meet it: how its suite is planned, previewed and shown."""
