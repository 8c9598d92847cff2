"""Steps, and the cleaners made of them."""
