"""The search. It takes arrays and yields arrays, and knows nothing of databases."""
