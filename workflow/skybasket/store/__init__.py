"""The DuckDB file: opening it, its schema, and the rows that describe datasets and runs."""
