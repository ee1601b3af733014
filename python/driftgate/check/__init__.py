"""One change through the exact rules, then the cascade."""
