"""How much memory there is, and how much was used."""

from __future__ import annotations

import sys
from contextlib import suppress
from pathlib import Path

import psutil

# A container's limit and its use, under cgroups 2 and 1.
CGROUPS = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


def available_memory() -> int:
    """The bytes that this process can still take, with a tenth to spare."""
    limits = [psutil.virtual_memory().available]
    for limit, stat, key in CGROUPS:
        with suppress(OSError, ValueError, KeyError):
            used = dict(line.split() for line in Path("/sys/fs/cgroup", stat).read_text().splitlines())[key]
            limits.append(int(Path("/sys/fs/cgroup", limit).read_text()) - int(used))
    return min(limits) * 9 // 10


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    if sys.platform == "linux":  # There, getrusage also counts what the parent held when it forked.
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
