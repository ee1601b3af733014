"""One judge for each kind of rule. `kinds.py` picks it."""
