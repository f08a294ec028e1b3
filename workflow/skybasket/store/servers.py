"""Connections to databases named by a SQLAlchemy URL, with messages that never hold the password."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, quote_plus

import sqlalchemy as sa

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import name_parts

SECRET_KEYS = "pass|pwd|token|secret|key|credential|odbc_connect|conninfo|dsn"
# Classes of SQLSTATE: a connection, a deadlock, resources, a lock, a timeout or a shutdown, the system, ODBC's timeout.
PASSING_STATES = ("08", "40", "53", "55P03", "57", "58", "HYT")
PASSING_IN_MYSQL = (1205, 1213, 1317, 1969, 2006, 2013, 3024)  # Locks, timeouts and lost connections.
HTTP_MISTAKES = (400, 404, 409)


class Server:
    def __init__(self, url: str, must_exist: bool) -> None:
        try:
            parsed = sa.make_url(url)
        except sa.exc.ArgumentError, ValueError:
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
        secrets = [parsed.password or ""]
        for key, values in parsed.query.items():
            if re.search(SECRET_KEYS, key.lower()):
                secrets += [values] if isinstance(values, str) else values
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
            fix = (
                "its driver, with `pip install 'psycopg[binary]'` or skybasket's extra `postgres`"
                if self.has_copy
                else "its SQLAlchemy driver"
            )
            raise InputError(self._masked(f"Cannot use {self.name}: {error}. Install {fix}.")) from None
        except Exception as error:
            if not _is_googles(error):
                raise
            raise InputError(self._masked(f"Cannot use {self.name}: {error}")) from None

    def _masked(self, message: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message

    def quote(self, name: str) -> str:
        """A name for SQL without parameters, where SQLAlchemy's doubled % would stay doubled."""
        quoted = self.engine.dialect.identifier_preparer.quote(name)
        return quoted.replace("%%", "%") if quoted.count("%") > name.count("%") else quoted

    def compiled(self, element: sa.ClauseElement) -> str:
        """As this server's SQL, with its values written out."""
        return str(element.compile(dialect=self.engine.dialect, compile_kwargs={"literal_binds": True}))

    def literal(self, value: object) -> str:
        """The same as `quote`, for a value."""
        written = self.compiled(sa.literal(value))
        return written.replace("%%", "%") if written.count("%") > str(value).count("%") else written

    def table_name(self, name: str) -> str:
        return ".".join(map(self.quote, name_parts(name)))

    @contextmanager
    def connect(self, purpose: str, checking: bool = False, writes: bool = False) -> Iterator[sa.Connection]:
        """A connection that rolls back unless told to commit.

        Its errors say whether a retry may help. When `checking` what the user has named, few but a lock's do.
        """
        is_connected = False
        try:
            with self.engine.connect() as connection:
                is_connected = True
                yield connection.execution_options(no_parameters=True)
        except Exception as error:
            driver = self.engine.dialect.loaded_dbapi
            if not (isinstance(error, sa.exc.SQLAlchemyError | driver.Error) or _is_googles(error)):
                raise
            cause = getattr(error, "orig", None) or error
            mistakes = (driver.ProgrammingError, driver.DataError, driver.IntegrityError, driver.NotSupportedError)
            is_mistake = checking or isinstance(cause, mistakes) or getattr(cause, "code", None) in HTTP_MISTAKES
            kind = InputError if is_connected and is_mistake and not _may_pass(error, cause) else SkybasketError
            outcome = "and nothing was changed"
            if writes and is_connected and _is_lost(error, cause):  # It may have been lost just after the commit.
                outcome = "which has its old rows or all its new ones"
            raise kind(self._masked(f"Could not {purpose}, {outcome}: {str(cause).strip()}")) from None


def _is_googles(error: Exception) -> bool:
    """BigQuery's dialect lets the errors of Google's client through, which are not those of its driver."""
    return type(error).__module__.startswith("google.")


def _is_lost(error: Exception, cause: Any) -> bool:
    return getattr(error, "connection_invalidated", False) or (_is_googles(cause) and not hasattr(cause, "code"))


def _may_pass(error: Exception, cause: Any) -> bool:
    """Whether it is a lock, a timeout, a lost connection or a server without room."""
    state = getattr(cause, "sqlstate", None) or getattr(cause, "pgcode", None) or ""
    return (
        _is_lost(error, cause)
        or state.startswith(PASSING_STATES)
        or getattr(cause, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
        or any(cause.args[:1] == (number,) for number in PASSING_IN_MYSQL)
        or (_is_googles(cause) and getattr(cause, "code", None) not in HTTP_MISTAKES)
    )
