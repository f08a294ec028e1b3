"""Where order lines come from. A source names its columns, and hands the wanted ones to DuckDB."""
