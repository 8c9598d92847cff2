"""What language models are asked about rows, and how their answers are read. Nothing is sent."""
