"""Prose rules in a check: who judges them, what is sent, and what comes of the answers."""
