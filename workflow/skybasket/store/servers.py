"""Connections to databases named by a SQLAlchemy URL, with messages that never hold the password."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import name_parts

SECRET_KEYS = "pass|pwd|token|secret|key|credential|odbc_connect|conninfo|dsn"


class Server:
    def __init__(self, url: str, must_exist: bool) -> None:
        try:
            parsed = sa.make_url(url)
        except (sa.exc.ArgumentError, ValueError):
            parsed = None
        # After an unescaped @, the rest of a password would pass for a host, and be printed as one.
        if parsed is None or (parsed.password and "@" in f"{parsed.host}{parsed.database}{list(parsed.query)}"):
            raise InputError(
                "--url is not a SQLAlchemy URL such as postgresql://user@host/database or sqlite:///file.db. "
                "Write an @ in a password as %40."
            )
        if parsed.drivername in ("postgres", "postgresql"):
            parsed = parsed.set(drivername="postgresql+psycopg")
        self.name = sa.URL.create(
            parsed.get_backend_name(), None, None, parsed.host, parsed.port, parsed.database
        ).render_as_string()
        secret_keys = [key for key in parsed.query if re.search(SECRET_KEYS, key.lower())]
        secrets = [
            parsed.password or "",
            *(value for key in secret_keys for value in parsed.normalized_query[key]),
        ]
        self._secrets = {form(secret) for secret in secrets if secret for form in (str, quote, quote_plus)}
        is_file = parsed.get_backend_name() in ("sqlite", "duckdb") and parsed.database and "uri" not in parsed.query
        self.files = [os.path.realpath(str(parsed.database))] if is_file else []
        if is_file and must_exist and not os.path.isfile(self.files[0]):
            raise InputError(f"There is no database file {parsed.database}. An absolute path needs four slashes.")
        self.has_copy = parsed.drivername == "postgresql+psycopg"
        if self.has_copy and "connect_timeout" not in parsed.query:
            parsed = parsed.update_query_dict({"connect_timeout": "20"})
        try:
            self.engine = sa.create_engine(parsed, poolclass=sa.NullPool)
        except (ImportError, sa.exc.ArgumentError) as error:
            fix = "skybasket's `postgres` extra" if self.has_copy else "its SQLAlchemy driver"
            raise InputError(self._masked(f"Cannot use {self.name}: {error}. Install {fix}.")) from None

    def _masked(self, message: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message

    def quote(self, name: str) -> str:
        """A name for SQL without parameters, where SQLAlchemy's doubled % would stay doubled."""
        quoted = self.engine.dialect.identifier_preparer.quote(name)
        return quoted.replace("%%", "%") if quoted.count("%") > name.count("%") else quoted

    def table_name(self, name: str) -> str:
        return ".".join(map(self.quote, name_parts(name)))

    @contextmanager
    def connect(self, purpose: str, checking: bool = False) -> Iterator[sa.Connection]:
        """A connection that rolls back unless told to commit. When `checking`, a refused statement is the user's."""
        kind: type[SkybasketError] = SkybasketError
        try:
            with self.engine.connect() as connection:
                kind = InputError if checking else SkybasketError
                yield connection.execution_options(no_parameters=True)
        except (sa.exc.SQLAlchemyError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", None) or error).strip()
            raise kind(self._masked(f"Could not {purpose}, and nothing was changed: {cause}")) from None
