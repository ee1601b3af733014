"""Sets of paths, read from other tools' patterns and written as a rule file's globs."""
