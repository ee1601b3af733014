"""Measure which gate can be trusted to stop architectural drift, prove it, and run it."""

__version__ = "0.1.0"
