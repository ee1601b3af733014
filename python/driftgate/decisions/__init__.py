"""Typed questions and answers, and the System One protocol."""
