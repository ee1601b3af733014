"""Schema validation, hashing, pins and atomic writes."""
