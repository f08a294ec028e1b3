"""Temporary folders beside the database, each locked for as long as its process lives.

The lock tells a live run from a killed one, even from another container. It is an exclusive SQLite
transaction: the standard library's one file lock that works on every system and between threads.
"""

from __future__ import annotations

import glob
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skybasket.errors import SkybasketError


def _lock(folder: Path) -> sqlite3.Connection | None:
    try:
        lock = sqlite3.connect(folder / "lock", timeout=0, isolation_level=None, check_same_thread=False)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error:
        return None
    return lock


def _remove(folder: Path, lock: sqlite3.Connection | None) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    finally:  # Ctrl-C may have cut that short, and Windows keeps an open file.
        if lock is not None:
            lock.close()
        shutil.rmtree(folder, ignore_errors=True)


def token(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


@contextmanager
def workspace(database: Path) -> Iterator[Path]:
    for _ in range(5):  # Another process may sweep the folder away before it is locked.
        folder, lock = Path(f"{database}.work-{os.urandom(8).hex()}"), None
        try:
            folder.mkdir()
            lock = _lock(folder)
            if lock is not None and (folder / "lock").exists():
                yield folder
                return
        finally:
            _remove(folder, lock)
    raise SkybasketError(f"Cannot lock a temporary folder in {database.parent}. Is its disk full?")


def sweep(database: Path) -> list[str]:
    """Remove the folders of dead processes, and return the tokens of the others."""
    alive = []
    for folder in database.parent.glob(f"{glob.escape(database.name)}.work-{'[0-9a-f]' * 16}"):
        if lock := _lock(folder):
            _remove(folder, lock)
        else:
            alive.append(token(folder))
    return alive
