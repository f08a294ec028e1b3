"""Results as files, as tables of the user's own, and as a report."""
