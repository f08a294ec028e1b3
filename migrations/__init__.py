"""Alembic revisions, which define the tables of the `mining` schema."""
