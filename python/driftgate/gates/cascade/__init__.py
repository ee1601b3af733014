"""A typed gate first, and a reviewer for what it is unsure of."""
