"""Edits that make a text less fluent: by rules, or by a language model."""
