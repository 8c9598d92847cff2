"""What the reports of all studies are made of."""
