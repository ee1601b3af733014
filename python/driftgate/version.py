"""The version of driftgate."""

__version__ = "0.2.0"
