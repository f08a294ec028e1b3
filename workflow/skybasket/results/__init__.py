"""Reading finished runs: as Python objects, files, tables elsewhere, explanations and reports."""
