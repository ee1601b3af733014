"""The rule model and its loaders."""
