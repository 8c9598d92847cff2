"""The mcq study: language models answer questions, and are compared on their answers."""
