"""Questions about itemsets and runs that need no search."""
