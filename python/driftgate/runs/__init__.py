"""Calls that are made once, paid within a cap and kept on record."""
