"""What people call: the Python API, the command line and the coordinator."""
