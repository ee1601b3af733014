"""Plants imports in a repository, and compares the converted rules' verdict with the original tool's."""
