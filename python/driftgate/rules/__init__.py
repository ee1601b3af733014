"""The rule file, each kind of rule, and what rules find in a tree or a change."""
