"""What a run leaves for its user: an output folder, and the object that the API returns."""
