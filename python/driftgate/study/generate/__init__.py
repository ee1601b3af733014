"""Writes a study from a repository and its rules."""
