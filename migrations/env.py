"""Renders revisions as SQL, which the store then runs inside its own transaction or its caller's."""

from alembic import context

from skybasket.store.schema import SCHEMA

context.configure(
    url="duckdb://",
    literal_binds=True,
    transactional_ddl=False,
    version_table_schema=SCHEMA,
    version_table_pk=False,
)
context.run_migrations()
