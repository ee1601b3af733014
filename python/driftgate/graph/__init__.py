"""The import graph of a tree, and what a change does to it."""
