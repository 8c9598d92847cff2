"""Recipes that damage training rows on purpose."""
