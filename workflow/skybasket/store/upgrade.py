"""Runs Alembic on a session's connection. Importing it takes longer than most minings, so only an old store does."""

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from duckdb_sqlalchemy import ConnectionWrapper

from skybasket.common.sqltext import folder
from skybasket.store.session import Session


class _Lent(ConnectionWrapper):
    """The connection and its transaction are the session's, or its caller's. SQLAlchemy must end neither."""

    def _leave_alone(self) -> None:
        pass

    begin = commit = rollback = close = _leave_alone


def run_revisions(session: Session, schema: str) -> None:
    """Lead the tables in a schema, given as SQL, from their revision to the newest."""
    config = Config()
    config.set_main_option("script_location", str(folder("migrations")).replace("%", "%%"))
    engine = sa.create_engine("duckdb://", creator=lambda: _Lent(session.connection), poolclass=sa.NullPool)
    try:
        with engine.connect() as connection:
            config.attributes |= {"connection": connection, "schema": sa.quoted_name(schema, quote=False)}
            command.upgrade(config, "head")
    except sa.exc.DBAPIError as error:
        raise error.orig or error from None
