"""How many cores and how much memory this process may use, and how much it has used."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

STATUS, MEMBERSHIP, CGROUPS = Path("/proc/self/status"), Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# Under cgroups 2 and 1: the file with the limit and the figure of its use; the files with the quota and its period.
MEMORY_FILES = {"memory.max": "anon", "memory.limit_in_bytes": "total_rss"}
QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroup and all above it. Any of them may set a limit."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                yield from (CGROUPS / controllers / path for path in (own, *own.parents))


def available_cores() -> int:
    limits = [os.process_cpu_count() or 1]
    for cgroup in _cgroups("cpu"):
        for names in QUOTA_FILES:
            with suppress(OSError, ValueError):  # No quota reads `max`, or -1.
                quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
                limits += [math.ceil(quota / period)] * (quota > 0)
    return min(limits)


def available_memory(ceiling: int | None = None) -> int:
    """The bytes that this process can still take, with a tenth to spare. It must stay under `ceiling` in all."""
    limits = [psutil.virtual_memory().available]
    if ceiling:
        limits.append(ceiling - psutil.Process().memory_info().rss)
    for cgroup in _cgroups("memory"):
        for limit, key in MEMORY_FILES.items():
            with suppress(OSError, ValueError, KeyError):
                most = int((cgroup / limit).read_text())
                used = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())[key]
                limits.append(most - int(used))
    return max(min(limits), 0) * 9 // 10


def peak_memory() -> int:
    """The most bytes that this process has held."""
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    with suppress(OSError, IndexError):  # On Linux, getrusage also counts what the parent held when it forked.
        return int(STATUS.read_bytes().partition(b"VmHWM:")[2].split()[0]) * 1024
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
