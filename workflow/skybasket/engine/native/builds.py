"""All that machine code depends on, which names its files in the cache."""

import functools
import hashlib
import os
import sys
from importlib import metadata
from pathlib import Path

from skybasket.common import cache

SOURCES = cache.digest(Path(__file__).parents[1], "**/*.py")
CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"


@functools.cache
def software() -> str:
    """The engine's sources, and all that turns them into machine code."""
    versions = [f"{name} {metadata.version(name)}" for name in ("numba", "llvmlite", "numpy")]
    return ", ".join([f"engine {SOURCES}", f"Python {sys.version}", *versions])


def processor(portable: bool = False) -> tuple[str, str, str]:
    """Its architecture and system, its model, and its features. Portable code depends only on the first."""
    import llvmlite.binding as llvm

    if portable:
        return llvm.get_process_triple(), "", ""
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def key(*settings: object) -> str:
    """A short name for what this software makes with these settings."""
    return hashlib.sha256(repr((software(), settings)).encode()).hexdigest()[:16]
