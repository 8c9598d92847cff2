"""What differs between studies outside the workers. All else in `assay` serves them all."""
