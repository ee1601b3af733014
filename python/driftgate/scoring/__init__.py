"""Intervals, metrics and criteria: pure functions, no I/O."""
