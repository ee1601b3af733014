"""bce-engine: its blueprints, its reading of imports, and its command."""
