"""What is slow to make and the same each time: compiled kernels, and an empty store.

That is code, so nothing is read from a file or a folder that other users can write.
"""

import functools
import glob
import hashlib
import logging
import os
import stat
import sys
import tempfile
import threading
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from skybasket.common.errors import InputError

log = logging.getLogger(__name__)

UNWRITABLE = "cannot be written. Name another folder in SKYBASKET_CACHE_DIR."
SHARED = (
    "can be written by other users, and the cache holds code. "
    "Make it yours alone (chmod go-w), or name another folder in SKYBASKET_CACHE_DIR."
)
_choosing = threading.Lock()


def _preferred() -> Path:
    return Path(os.environ.get("SKYBASKET_CACHE_DIR") or platformdirs.user_cache_dir("skybasket"))


def _is_trusted(status: os.stat_result) -> bool:
    """Whether only its owner can write it, who is this user, root, or the one who installed this very code."""
    if sys.platform == "win32":  # Its permissions are lists, which `stat` does not show.
        return True
    owners = os.geteuid(), 0, os.stat(__file__).st_uid
    return status.st_uid in owners and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _objection(path: Path, mode: int) -> str | None:
    """Why the cache cannot be kept in this folder, which is made if it is missing."""
    try:
        path.mkdir(mode, parents=True, exist_ok=True)
        if not _is_trusted(path.stat()):
            return SHARED
        tempfile.TemporaryFile(dir=path).close()
    except OSError:
        return UNWRITABLE
    return None


@functools.cache
def _chosen_folder() -> Path:
    objection = _objection(_preferred(), 0o755)
    if objection is None:
        return _preferred()
    if objection == SHARED:
        log.warning("A temporary cache is used, since %s %s", _preferred(), objection)
    user = os.geteuid() if hasattr(os, "geteuid") else 0
    temporary = Path(tempfile.gettempdir(), f"skybasket-cache-{user}")
    if temporary.is_symlink() or _objection(temporary, 0o700):  # Anyone could have taken that name.
        return Path(tempfile.mkdtemp(prefix="skybasket-cache-"))
    return temporary


def folder() -> Path:
    """SKYBASKET_CACHE_DIR or else the user's cache, or a private temporary folder if that will not do."""
    with _choosing:
        return _chosen_folder()


def own_folder() -> Path:
    """The same, for what must last."""
    if objection := _objection(_preferred(), 0o755):
        raise InputError(f"{_preferred()} {objection}")
    return _preferred()


def read(name: str) -> bytes | None:
    """A read-only cache, as in an image, still serves. A file that a crash has cut short counts as missing."""
    for root in (_preferred, folder):
        with suppress(OSError, zlib.error):
            if _is_trusted(root().stat()):
                with (root() / name).open("rb") as file:
                    if _is_trusted(os.fstat(file.fileno())):
                        return zlib.decompress(file.read())
    return None


def write(name: str, content: bytes) -> None:
    draft = folder() / f"{os.urandom(8).hex()}.draft"
    draft.touch(0o644)  # A umask may leave files open to the group.
    draft.write_bytes(zlib.compress(content))
    draft.replace(folder() / name)


def digest(folder: Path, pattern: str) -> str:
    """A name for what some source files hold, whatever their line ends. Editing any of them misses the cache."""
    contents = hashlib.sha256()
    for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):
        with open(os.path.join(folder, name), "rb", buffering=0) as file:  # pathlib would take three times as long.
            contents.update(file.read().replace(b"\r\n", b"\n"))
    return contents.hexdigest()[:16]
