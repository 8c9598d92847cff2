"""Panels: the datasets, rated by people, on which scorers are measured."""
