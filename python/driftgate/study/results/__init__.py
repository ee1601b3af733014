"""Results, from a journal or from a per-item table."""
