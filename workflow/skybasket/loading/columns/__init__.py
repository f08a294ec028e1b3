"""From a source's header to the role of each column."""
