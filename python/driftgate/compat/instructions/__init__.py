"""Turns instructions for agents (AGENTS.md, CLAUDE.md, Cursor's and Copilot's) into prose rules."""

from driftgate.compat.instructions.tables import Instructions, LeftOut, brief, digests_in, find_instructions

__all__ = ["Instructions", "LeftOut", "brief", "digests_in", "find_instructions"]
