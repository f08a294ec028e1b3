"""Alembic revisions, which define the tables of the `mining` schema."""

# The schema that revisions name. The store replaces it by `mining`, qualified with the database's name.
SCHEMA = "skybasket_schema"
