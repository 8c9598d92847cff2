"""Questions for language models: reading them, asking them, and reading the answers."""
