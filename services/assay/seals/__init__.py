"""Carrying a completed run from one ledger to another."""
