"""The first rule file, as `init` writes it."""
