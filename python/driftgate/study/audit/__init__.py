"""Audits: of our own studies, and of a checkout of the published one."""
