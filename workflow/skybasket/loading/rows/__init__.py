"""The wanted cells of all sources in one table, as they were written."""
