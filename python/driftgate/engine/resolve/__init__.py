"""Finds where imports lead. See `resolver.py`."""
