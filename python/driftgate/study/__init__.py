"""A gate study, from registration to audit."""
