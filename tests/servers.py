"""New databases on the real servers that the tests start."""

import uuid
from pathlib import Path

import sqlalchemy as sa


def new_database(request, kind):
    if kind == "sqlite":
        return f"sqlite:///{Path('shop.db').resolve()}"
    server, name = request.getfixturevalue("mariadb" if kind == "mariadb" else "postgres"), f"shop_{uuid.uuid4().hex}"
    execute(server, f"CREATE DATABASE {name}")
    return f"{server.rpartition('/')[0]}/{name}".replace("+psycopg", f"+{kind}")


def execute(url, *statements):
    with sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
        for statement in statements:
            result = connection.execute(sa.text(statement))
        return [tuple(row) for row in result] if result.returns_rows else None


def tables(url):
    return sa.inspect(sa.create_engine(url, poolclass=sa.NullPool)).get_table_names()
