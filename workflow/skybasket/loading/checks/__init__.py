"""Looks for signs that a source means something else than its header suggests, and asks."""
