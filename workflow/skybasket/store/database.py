"""Opens the database for as short a time as possible: a DuckDB writer locks out every other process."""

from __future__ import annotations

import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path

import duckdb

from skybasket.errors import InputError, SkybasketError
from skybasket.options import parse_bytes
from skybasket.sqltext import literal
from skybasket.store import runs, schema
from skybasket.store.session import Session
from skybasket.store.workspace import sweep, workspace

log = logging.getLogger(__name__)

_turns: dict[Path, threading.RLock] = {}  # Threads of one process take turns at a file, as processes do.


@contextmanager
def reported() -> Iterator[None]:
    """Turn the failures of disks and memory into messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise SkybasketError(
            f"DuckDB ran out of room. Raise --memory-limit, or free disk space. {cause}"
        ) from None
    except MemoryError:
        raise SkybasketError("This does not fit in memory. Raise --min-utility or --min-support.") from None
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise SkybasketError(
            f"The database could not be written, and keeps its earlier data. {error}"
        ) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SkybasketError(f"A file could not be used, and no data was changed: {error}") from None
    except RuntimeError as error:
        if "interrupted" in str(error):  # What DuckDB makes of Ctrl-C.
            raise KeyboardInterrupt from None
        raise


class Database:
    def __init__(
        self,
        target: str | os.PathLike[str] | duckdb.DuckDBPyConnection,
        memory_limit: str | None,
        lock_timeout: float,
    ) -> None:
        self.memory_limit = parse_bytes(memory_limit, "memory_limit") if memory_limit else None
        self.lock_timeout = lock_timeout
        self.borrowed: duckdb.DuckDBPyConnection | None = None
        if target == ":memory:":
            target = duckdb.connect()
        if isinstance(target, str | os.PathLike):
            if "://" in str(target):
                raise InputError(
                    f"--db takes the path of a DuckDB file, not {target}. Read a server with --url."
                )
            self.path = Path(target).expanduser().resolve()
            if self.path.is_dir() or not self.path.parent.is_dir():
                raise InputError(f"--db must name a file in a folder that exists, not {self.path}.")
            return
        if memory_limit:
            raise InputError("Set memory_limit on your own connection; skybasket leaves its settings alone.")
        self.borrowed = target
        [(file,)] = target.execute(
            "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        ).fetchall()
        on_disk = file and os.path.isfile(file)
        self.path = Path(file).resolve() if on_disk else Path(tempfile.gettempdir(), "skybasket")

    def workspace(self) -> AbstractContextManager[Path]:
        return workspace(self.path)

    @contextmanager
    def open(self, write: bool, patience: float = 1, thread_bytes: int = 0) -> Iterator[Session]:
        """A session on the database as it is, store or no store.

        `patience` multiplies the lock timeout. Unless the user set a limit, DuckDB spills past
        `thread_bytes` a thread; by itself it would take 80% of the machine first.
        """
        with reported(), ExitStack() as stack:
            stack.enter_context(_turns.setdefault(self.path, threading.RLock()))
            connection = self.borrowed
            if connection is None:
                spill = stack.enter_context(self.workspace() if write else nullcontext(None))
                connection = stack.enter_context(closing(self._connect(write, patience, spill)))
                self._configure(connection, spill, thread_bytes)
            yield stack.enter_context(closing(Session(connection)))

    @contextmanager
    def write(self, patience: float = 1, thread_bytes: int = 0, create: bool = True) -> Iterator[Session]:
        """A session on an up-to-date store, after clearing up behind killed processes."""
        database = self if create or self.exists() else Database(":memory:", None, 0)
        with database.open(True, patience, thread_bytes) as session:
            schema.upgrade(session)
            runs.mark_dead(session, sweep(self.path))
            yield session

    @contextmanager
    def read(self) -> Iterator[Session]:
        """A session that creates nothing: a missing store reads as an empty one."""
        revision = None
        if self.exists():
            with self.open(False) as session:
                revision = schema.revision_of(session)
                if revision == schema.revisions()[-1]:
                    yield session
                    return
        with self.write() if revision else Database(":memory:", None, 0).write() as session:
            yield session

    def exists(self) -> bool:
        return self.borrowed is not None or self.path.exists()

    def _configure(
        self, connection: duckdb.DuckDBPyConnection, spill: Path | None, thread_bytes: int
    ) -> None:
        connection.execute("SET enable_progress_bar = false")
        query = "SELECT count, current_setting('threads') FROM duckdb_connection_count()"
        [(connections, threads)] = connection.execute(query).fetchall()
        if connections > 1:  # The caller has the file open too, and these settings are shared.
            return
        if spill:
            connection.execute(f"SET temp_directory = {literal(str(spill / 'spill'))}")
        if self.memory_limit:
            connection.execute(f"SET memory_limit = '{self.memory_limit}B'")
        elif thread_bytes:
            connection.execute(f"SET memory_limit = '{thread_bytes * max(threads, 2)}B'")

    def _create(self, folder: Path) -> None:
        """Make the file appear whole or not at all, in the format that DuckDB 1.0 and later read."""
        draft = folder / "new.duckdb"
        duckdb.connect(draft, config={"storage_compatibility_version": "v1.0.0"}).close()
        try:
            os.link(draft, self.path)
        except FileExistsError:
            pass
        except OSError:  # A file system without hard links.
            os.rename(draft, self.path)
        with suppress(FileNotFoundError):
            draft.unlink()

    def _connect(self, write: bool, patience: float, folder: Path | None) -> duckdb.DuckDBPyConnection:
        if folder and not self.path.exists():
            self._create(folder)
        if write and not os.access(self.path, os.W_OK):
            raise SkybasketError(
                f"{self.path} is read-only. Make it writable, or use another file with --db."
            )
        started, told = time.monotonic(), False
        while True:
            try:
                # The prefix stops DuckDB from taking a CSV or SQLite file for a database.
                return duckdb.connect(f"duckdb:{self.path}", read_only=not write)
            except duckdb.ConnectionException:
                if write:
                    raise InputError(
                        f"This process already has {self.path} open with other settings. "
                        "Pass that connection to skybasket.connect()."
                    ) from None
                write = True  # It may simply be open for writing.
            except duckdb.Error as error:
                if "not a valid DuckDB" in str(error):
                    raise InputError(
                        f"{self.path} is not a DuckDB database. Name another file with --db."
                    ) from None
                if not re.search("Could not set lock|another process|already open", str(error)):
                    raise SkybasketError(f"Cannot open {self.path}: {error}") from None
                found = re.search(r"(?:held|open) in\s+(.*?\(PID \d+\))", str(error), re.DOTALL)
                holder, limit = found[1] if found else "another process", self.lock_timeout * patience
                if time.monotonic() - started >= limit:
                    raise SkybasketError(
                        f"{self.path} is still locked by {holder} after {limit:g} s. "
                        "Close it there, or wait longer with --lock-timeout."
                    ) from None
                if not told and time.monotonic() - started > 1:
                    told = True
                    log.warning("Waiting up to %g s for %s, which is locked by %s.", limit, self.path, holder)
                time.sleep(0.05)
