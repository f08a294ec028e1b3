"""From checked lines to the store."""
