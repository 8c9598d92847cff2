"""Linear models and their statistics: what the `linear` probe and the label steps compute with."""
