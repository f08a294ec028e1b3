"""Connects to a DuckDB file for a short while, and waits if another process has it."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from skybasket.common.background import meanwhile
from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.sqltext import identifier, literal

log = logging.getLogger(__name__)

LARGE_BYTES = 200_000_000  # After using this much, DuckDB is shut down, to give all of it back.


def database_name(path: Path) -> str:
    """In SQL, as DuckDB names a file that it opens. The file's views may know it so."""
    stem = path.name.lstrip(".").partition(".")[0] or "warehouse"
    return identifier(f"{stem}_db" if stem.lower() in ("main", "memory", "system", "temp") else stem)


class Connector:
    """Keeps one idle DuckDB in memory and attaches the file to it: 3 ms, where starting DuckDB takes 25."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._hub: duckdb.DuckDBPyConnection | None = None
        self._starting = threading.Lock()
        self._memory: int | None = None  # Its limit.
        self._attached: str | None = None  # The file's name in SQL.
        self._checkpointed: threading.Event | None = None

    @property
    def is_attached(self) -> bool:
        """False if the process had the file open already, and shares that."""
        return self._attached is not None

    def start(self) -> duckdb.DuckDBPyConnection:
        """Any thread may start DuckDB ahead of its use."""
        # Nothing is downloaded unasked. The threshold lets the pair TWUs of up to 255 items skip hashing.
        config: dict[str, Any] = {"autoinstall_known_extensions": False, "perfect_ht_threshold": 16}
        with self._starting:
            if self._hub is None:
                hub = duckdb.connect(config=config)
                [(self._threads,)] = hub.execute("SELECT current_setting('threads')").fetchall()
                self._hub, self._memory = hub, None
            return self._hub

    def close(self) -> None:
        self.await_checkpoint()
        with self._starting:
            hub, self._hub = self._hub, None
        if hub is not None:
            hub.close()

    @contextmanager
    def connect(
        self, folder: Path | None, timeout: float, memory: int | None, thread_bytes: int
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        """For writing if there is a `folder` to spill to, else for reading."""
        keep = False  # After an error or Ctrl-C, only closing DuckDB is sure to let the file go.
        try:
            hub = self._configured(folder, memory, thread_bytes)
            if folder and not os.access(self.path, os.W_OK):
                raise SkybasketError(f"{self.path} is read-only. Make it writable, or use another file with --db.")
            name = self._attached = self._attach(hub, folder is None, timeout)
            if name is None:
                with closing(self._share()) as connection:
                    yield connection
                keep = True
                return
            with closing(hub.cursor()) as connection:
                connection.execute(f"USE {name}; SET enable_progress_bar = false")
                yield connection
            self.await_checkpoint()
            is_light = self.is_light()
            # What was committed is safe in the log, even if a full disk stops it from reaching the file now.
            with suppress(duckdb.Error):
                hub.execute(f"DETACH {name}")
                keep = is_light
        finally:
            if not keep:
                self.close()

    def _configured(self, folder: Path | None, memory: int | None, thread_bytes: int) -> duckdb.DuckDBPyConnection:
        hub = self.start()
        self._spill = folder / "spill" if folder else Path(f"{self.path}.tmp")
        try:
            hub.execute(f"SET temp_directory = {literal(str(self._spill))}")
        except duckdb.NotImplementedException:  # DuckDB keeps a folder that it has spilled to.
            self.close()
            return self._configured(folder, memory, thread_bytes)
        self.limit(memory, thread_bytes)
        return hub

    def limit(self, memory: int | None, thread_bytes: int) -> None:
        assert self._hub
        if thread_bytes and not memory:
            memory = thread_bytes * max(self._threads, 2)
        if memory != self._memory:  # Each change has DuckDB give back what it has freed, and take it again later.
            self._hub.execute(f"SET memory_limit = '{memory}B'" if memory else "RESET memory_limit")
            self._memory = memory

    def checkpoint_meanwhile(self) -> None:
        """Move what is committed from the log to the file, which detaching it would otherwise wait for."""
        hub, name, ended = self._hub, self._attached, threading.Event()
        if not (hub and name):
            return

        def checkpoint() -> None:
            try:
                with closing(hub.cursor()) as connection:
                    connection.execute(f"CHECKPOINT {name}")
            finally:
                ended.set()

        meanwhile(checkpoint)
        self._checkpointed = ended

    def await_checkpoint(self) -> None:
        """Not by joining its thread, which would count as ended once Ctrl-C had interrupted that."""
        if self._checkpointed:
            self._checkpointed.wait()

    def is_light(self) -> bool:
        """Whether DuckDB has used so little that it need not be shut down."""
        assert self._hub
        [(used,)] = self._hub.execute("SELECT sum(memory_usage_bytes) FROM duckdb_memory()").fetchall()
        return used < LARGE_BYTES and not self._spill.exists()

    def _share(self) -> duckdb.DuckDBPyConnection:
        for read_only in (False, True):
            with suppress(duckdb.ConnectionException, duckdb.ResourceInUseException):
                return duckdb.connect(self.path, read_only=read_only)
        raise InputError(
            f"This process already has {self.path} open with other settings. "
            "Pass that connection to skybasket.connect()."
        )

    def _attach(self, hub: duckdb.DuckDBPyConnection, read_only: bool, timeout: float) -> str | None:
        """The database's name in SQL, or None if this process has the file open by other means."""
        name = database_name(self.path)
        started, told = time.monotonic(), False
        while True:
            try:
                # Without the type, DuckDB would take a CSV or SQLite file for a database.
                hub.execute(f"ATTACH {literal(str(self.path))} AS {name} (TYPE duckdb, READ_ONLY {read_only})")
                return name
            except duckdb.Error as error:
                if "file handle conflict" in str(error):
                    return None
                if "not a valid DuckDB" in str(error):
                    raise InputError(f"{self.path} is not a DuckDB database. Name another file with --db.") from None
                if not re.search("Could not set lock|another process|already open", str(error)):
                    raise SkybasketError(f"Cannot open {self.path}: {error}") from None
                found = re.search(r"(?:held|open) in\s+(.*?\(PID \d+\))", str(error), re.DOTALL)
            holder = found[1] if found else "another process"
            if time.monotonic() - started >= timeout:
                raise SkybasketError(
                    f"{self.path} is still locked by {holder} after {timeout:g} s. "
                    "Close it there, or wait longer with --lock-timeout."
                )
            if not told and time.monotonic() - started > 1:
                told = True
                log.warning("Waiting up to %g s for %s, which is locked by %s.", timeout, self.path, holder)
            time.sleep(0.05)
