"""Temporary folders beside the database, each locked for as long as its process lives.

The lock tells a live run from a killed one, even from another container.
"""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import lock_descriptor

from skybasket.common.errors import SkybasketError


def _lock(folder: Path, held: ExitStack) -> bool:
    """Whether the folder is this thread's now, until `held` closes."""
    try:
        return lock_descriptor(held.enter_context((folder / "lock").open("ab")).fileno(), blocking=False)
    except OSError:
        return False


def _remove(folder: Path, held: ExitStack) -> None:
    try:
        shutil.rmtree(folder, ignore_errors=True)
    finally:  # Ctrl-C may have cut that short, and Windows keeps an open file.
        held.close()
        shutil.rmtree(folder, ignore_errors=True)


def token(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


@contextmanager
def workspace(database: Path) -> Iterator[Path]:
    for _ in range(5):  # Another process may sweep the folder away before it is locked.
        folder, held = Path(f"{database}.work-{os.urandom(8).hex()}"), ExitStack()
        try:
            folder.mkdir()
            if _lock(folder, held) and (folder / "lock").exists():
                yield folder
                return
        finally:
            _remove(folder, held)
    raise SkybasketError(f"Cannot lock a temporary folder in {database.parent}. Is its disk full?")


def sweep(database: Path) -> list[str]:
    """Remove the folders of dead processes, and return the tokens of the others."""
    alive = []
    for folder in database.parent.glob(f"{glob.escape(database.name)}.work-{'[0-9a-f]' * 16}"):
        with ExitStack() as held:
            if _lock(folder, held):
                _remove(folder, held)
            else:
                alive.append(token(folder))
    return alive
