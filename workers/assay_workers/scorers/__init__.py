"""Scorers: functions that give each text a number, of which higher is better."""
