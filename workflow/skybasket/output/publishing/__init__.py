"""Copies a result to a table that the user names. Readers see the old rows or the new, never half."""
