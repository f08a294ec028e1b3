"""Runs the revisions on the connection that the store lends, inside its transaction or its caller's."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    version_table_schema=context.config.attributes["schema"],
    version_table_pk=False,
)
context.run_migrations()
