"""Typed questions and answers, and the wire formats that carry them to a model."""
