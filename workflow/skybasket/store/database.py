"""Opens the database for as short a time as possible: a DuckDB writer locks out every other process."""

import decimal
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from pathlib import Path

import duckdb

from skybasket.common.background import meanwhile
from skybasket.common.errors import InputError, SkybasketError
from skybasket.spec.options import ConnectOptions
from skybasket.store import blank, runs, schema
from skybasket.store.connector import Connector
from skybasket.store.session import Session
from skybasket.store.workspace import sweep, workspace

# A commit may have reached the log before the disk was full, and a command may have several steps.
WHOLE = "Each load, deletion and run is stored whole or not at all, so it is safe to try again."
_turns: dict[Path, threading.RLock] = {}  # Threads of one process take turns at a file, as processes do.


@contextmanager
def reported() -> Iterator[None]:
    """Turn the failures of disks and memory into messages."""
    try:
        yield
    except duckdb.OutOfMemoryException as error:
        cause = str(error).splitlines()[0]
        raise SkybasketError(f"DuckDB ran out of room. Raise --memory-limit, or free disk space. {cause}") from None
    except MemoryError:
        raise SkybasketError("This does not fit in memory. Raise --min-utility or --min-support.") from None
    except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise SkybasketError(f"The database could not be written. {WHOLE} {error}") from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SkybasketError(f"A file could not be used: {error}. {WHOLE}") from None
    except Exception as error:
        if isinstance(error, duckdb.InvalidInputException) and "read-only mode" in str(error):
            raise InputError("This must write to the database, and the connection is read-only.") from None
        # What DuckDB makes of Ctrl-C in a query, and in Python that it calls.
        in_query = isinstance(error, RuntimeError) and "interrupted" in str(error)
        if in_query or str(error).rstrip().endswith("failed: KeyboardInterrupt:"):
            raise KeyboardInterrupt from None
        raise


class Database:
    def __init__(self, options: ConnectOptions) -> None:
        target, self.memory_limit, self.lock_timeout = options.db, options.memory_limit, options.lock_timeout
        self.borrowed: duckdb.DuckDBPyConnection | None = None
        self._copy: Database | None = None
        self._lingers, self._has_lingered, self.was_opened = False, False, threading.Event()
        self._kept: tuple[ExitStack, Session] | None = None
        if isinstance(target, str) and target == ":memory:":
            target = duckdb.connect(config={"autoinstall_known_extensions": False})
        if isinstance(target, str | os.PathLike):
            if "://" in str(target):
                raise InputError(f"--db takes the path of a DuckDB file, not {target}. Read a server with --url.")
            self.path = Path(target).expanduser().resolve()
            if self.path.is_dir() or not self.path.parent.is_dir():
                raise InputError(f"--db must name a file in a folder that exists, not {self.path}.")
            self.file_name: str | None = self.path.name
            self.connector = Connector(self.path)
            return
        if not hasattr(target, "execute"):
            raise InputError(f"The database must be a path or a DuckDB connection, not a {type(target).__name__}.")
        if self.memory_limit:
            raise InputError("Set memory_limit on your own connection; skybasket leaves its settings alone.")
        self.borrowed = target
        [(file,)] = target.execute(
            "SELECT path FROM duckdb_databases() WHERE database_name = current_database()"
        ).fetchall()
        on_disk = file and os.path.isfile(file)
        self.path = Path(file).resolve() if on_disk else Path(tempfile.gettempdir(), "skybasket-memory")
        self.file_name = self.path.name if on_disk else None

    def close(self) -> None:
        self.let_go()
        if self.borrowed is None:
            self.connector.close()

    def workspace(self) -> AbstractContextManager[Path]:
        if not os.access(self.path.parent, os.W_OK):
            raise SkybasketError(
                f"The folder {self.path.parent} is read-only, and writing needs temporary files beside the database. "
                "Make it writable, or use another file with --db."
            )
        return workspace(self.path)

    @contextmanager
    def lingering(self) -> Iterator[None]:
        """Keep the file from one session to the next, until `let_go`. Each time that it is closed costs a checkpoint.

        This is for one thread, and for calls that follow each other at once.
        """
        self._lingers = self.borrowed is None
        if self._lingers:
            meanwhile(self.connector.start)
        try:
            yield
        finally:
            self._lingers = False
            self.let_go()

    def done_writing(self) -> None:
        """The open session will only read from now on, so another core can store what a load has left in the log."""
        if self._has_lingered:
            self.connector.checkpoint_meanwhile()

    def let_go(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            with reported():
                kept[0].close()

    @contextmanager
    def open(
        self, write: bool, patience: float = 1, thread_bytes: int = 0, as_store: bool = False
    ) -> Iterator[Session]:
        """A session on the database as it is, store or no store. A file that is new starts `as_store`, or empty.

        `patience` multiplies the lock timeout. Unless the user set a limit, DuckDB spills past
        `thread_bytes` a thread; by itself it would take 80% of the machine first.
        """
        with reported(), ExitStack() as stack:
            kept, self._kept = self._kept, None
            self._has_lingered = bool(kept)
            if kept:
                stack.push(kept[0])
                session, write = kept[1], True
                self.connector.await_checkpoint()
                self.connector.limit(self.memory_limit, thread_bytes)
            else:
                stack.enter_context(_turns.setdefault(self.path, threading.RLock()))
                session = Session(self.borrowed or self._connect(stack, write, patience, thread_bytes, as_store))
            self.was_opened.set()
            # The caller's decimal context may round.
            with decimal.localcontext(decimal.Context(prec=60)), session:
                try:
                    yield session
                except SkybasketError as error:
                    if self.borrowed and session.is_aborted():
                        raise type(error)(
                            f"{error.message}\nDuckDB has aborted your open transaction. Roll it back."
                        ) from None
                    raise
            if self._lingers and write and self.connector.is_light():
                self._kept = stack.pop_all(), session

    def _connect(
        self, stack: ExitStack, write: bool, patience: float, thread_bytes: int, as_store: bool
    ) -> duckdb.DuckDBPyConnection:
        spill = stack.enter_context(self.workspace() if write else nullcontext(None))
        if spill and not self.path.exists():
            blank.create(self.path, spill, as_store)
        timeout = self.lock_timeout * patience
        return stack.enter_context(self.connector.connect(spill, timeout, self.memory_limit, thread_bytes))

    @contextmanager
    def write(self, patience: float = 1, thread_bytes: int = 0, create: bool = True) -> Iterator[Session]:
        """A session on an up-to-date store, after clearing up behind killed processes."""
        database = self if create or self.exists() else Database(ConnectOptions(":memory:"))
        with database.open(True, patience, thread_bytes, as_store=True) as session:
            if not session.is_ready:
                schema.bring_up_to_date(session)
                runs.mark_dead(session, sweep(self.path))
                session.is_ready = True
            yield session

    @contextmanager
    def read(self, or_empty: bool = True) -> Iterator[Session]:
        """A session that creates nothing. `or_empty` has a missing store read as an empty one."""
        revision = None
        if self.exists():
            with self.open(False) as session:
                revision = None if session.is_ready else schema.revision_of(session)
                if session.is_ready or revision == schema.revisions()[-1] or not (revision or or_empty):
                    yield session
                    return
        if revision is None:
            database = Database(ConnectOptions(":memory:"))
        else:
            database = self if self._is_writable() else self._upgraded_copy()
        with database.write() as session:
            yield session

    def _is_writable(self) -> bool:
        with self.open(False) as session:
            shared = self.borrowed or session.value("SELECT current_setting('access_mode') = 'read_only'")
            locked = session.value("SELECT readonly FROM duckdb_databases() WHERE database_name = current_database()")
        return not locked if shared else os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def _upgraded_copy(self) -> Database:
        """A store of an earlier format that cannot be upgraded in place is read from a temporary copy."""
        if self._copy is None:
            self._copy_folder = tempfile.TemporaryDirectory(prefix="skybasket-")
            for file in (self.path, Path(f"{self.path}.wal")):
                if file.exists():
                    with reported():
                        shutil.copyfile(file, Path(self._copy_folder.name, file.name))
            self._copy = Database(ConnectOptions(Path(self._copy_folder.name, self.path.name)))
        return self._copy

    def exists(self) -> bool:
        return self.borrowed is not None or self.path.exists()
