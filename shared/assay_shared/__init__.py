"""What the services and the workers agree on."""
