"""Job files: a load, minings, publishing and reports in one TOML file."""
