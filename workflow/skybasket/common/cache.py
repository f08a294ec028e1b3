"""What is slow to make and the same each time: compiled kernels, and an empty store."""

from __future__ import annotations

import functools
import glob
import hashlib
import os
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from skybasket.common.errors import InputError


def _preferred() -> Path:
    return Path(os.environ.get("SKYBASKET_CACHE_DIR") or platformdirs.user_cache_dir("skybasket"))


@functools.cache
def folder() -> Path:
    """The first writable one of SKYBASKET_CACHE_DIR, the user's cache and a private temporary folder."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    temporary = Path(tempfile.gettempdir(), f"skybasket-cache-{user}")
    for path in (_preferred(), temporary):
        try:
            path.mkdir(mode=0o700 if path == temporary else 0o755, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError:
            continue
        # The cache holds code, and anyone could have made a folder of that name in /tmp.
        if path != temporary or path.lstat().st_uid == user:
            return path
    return Path(tempfile.mkdtemp(prefix="skybasket-cache-"))


def own_folder() -> Path:
    """The same, for what must last."""
    if folder() != _preferred():
        raise InputError(f"{_preferred()} cannot be written. Name another folder in SKYBASKET_CACHE_DIR.")
    return folder()


def read(name: str) -> bytes | None:
    """A read-only cache, as in an image, still serves. A file that a crash has cut short counts as missing."""
    for root in (_preferred, folder):
        with suppress(OSError, zlib.error):
            return zlib.decompress((root() / name).read_bytes())
    return None


def write(name: str, content: bytes) -> None:
    path = folder() / name
    path.parent.mkdir(exist_ok=True)
    draft = path.with_name(f"{os.urandom(8).hex()}.draft")
    draft.write_bytes(zlib.compress(content))
    draft.replace(path)


def digest(folder: Path, pattern: str) -> str:
    """A name for what some source files hold, whatever their line ends. Editing any of them misses the cache."""
    contents = hashlib.sha256()
    for name in sorted(glob.glob(pattern, root_dir=folder, recursive=True)):
        with open(os.path.join(folder, name), "rb", buffering=0) as file:  # pathlib would take three times as long.
            contents.update(file.read().replace(b"\r\n", b"\n"))
    return contents.hexdigest()[:16]
