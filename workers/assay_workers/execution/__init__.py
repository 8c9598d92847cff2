"""The way of a run: `advance` moves it on, and `run_unit` does one piece."""
