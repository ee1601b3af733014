"""Finds where imports lead. `resolver.py` is the way in."""
