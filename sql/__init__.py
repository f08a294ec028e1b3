"""skybasket's SQL, one statement or stage a file. `skybasket.sqltext` fills in the {placeholders}."""
