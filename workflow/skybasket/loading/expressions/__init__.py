"""The SQL expressions that options take: parsed, inspected and made exact."""
