"""Read-only views of files."""
