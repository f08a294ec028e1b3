"""The folder for what skybasket compiles once: kernels, and the SQL of its migrations."""

from __future__ import annotations

import functools
import hashlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path


@functools.cache
def folder() -> Path:
    """The first writable one of SKYBASKET_CACHE_DIR, the user's cache and a private temporary folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    user = os.getuid() if hasattr(os, "getuid") else 0
    temporary = Path(tempfile.gettempdir(), f"skybasket-cache-{user}")
    for path in (Path(os.environ.get("SKYBASKET_CACHE_DIR") or Path(home, "skybasket")), temporary):
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()
        except OSError:
            continue
        # The cache holds code, and anyone could have made a folder of that name in /tmp.
        if path != temporary or path.lstat().st_uid == user:
            return path
    return Path(tempfile.mkdtemp(prefix="skybasket-cache-"))


def digest(sources: Iterable[Path]) -> str:
    """A name for these source files' contents, so that editing any of them misses the cache."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:16]
