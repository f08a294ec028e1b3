"""The folders for compiled kernels."""

from __future__ import annotations

import functools
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

import platformdirs


def _preferred() -> Path:
    return Path(os.environ.get("SKYBASKET_CACHE_DIR") or platformdirs.user_cache_dir("skybasket"))


@functools.cache
def folder() -> Path:
    """The first writable one of SKYBASKET_CACHE_DIR, the user's cache and a private temporary folder."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    temporary = Path(tempfile.gettempdir(), f"skybasket-cache-{user}")
    for path in (_preferred(), temporary):
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError:
            continue
        # The cache holds code, and anyone could have made a folder of that name in /tmp.
        if path != temporary or path.lstat().st_uid == user:
            return path
    return Path(tempfile.mkdtemp(prefix="skybasket-cache-"))


def readable() -> list[Path]:
    """Where to look, ending with the folder to write to. A read-only cache, as in an image, still serves."""
    return list(dict.fromkeys([_preferred(), folder()]))


def digest(sources: Iterable[Path]) -> str:
    """A name for these source files' contents, whatever their line ends. Editing any of them misses the cache."""
    contents = b"".join(path.read_bytes() for path in sorted(sources))
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest()[:16]
