"""Refuses a search that cannot fit, before the system kills the process."""

import threading

from skybasket.common.errors import SkybasketError

# A line's cell in the first task, its cell and entry in the root, and its share of the rows.
BYTES_PER_LINE = 48

MINING_FIX = (
    "Keep fewer items with a higher --min-utility or --min-support, load fewer lines, or use --scheduler with "
    "workers that have more memory."
)


class Budget:
    """The bytes that a search may use. Threads claim from it before they allocate."""

    def __init__(self, limit: int, fix: str = MINING_FIX) -> None:
        self.limit, self.fix = limit, fix
        self.used = 0
        self._lock = threading.RLock()  # A finalizer may release while its thread claims.

    def require(self, size: int) -> None:
        """Fail unless that many more bytes would fit."""
        if self.used + size > self.limit:
            raise SkybasketError(
                f"This search needs at least {(self.used + size) / 1e6:,.0f} MB of memory, and "
                f"{self.limit / 1e6:,.0f} MB is available to it. {self.fix}"
            )

    def claim(self, size: int) -> None:
        with self._lock:
            self.require(size)
            self.used += size

    def release(self, size: int) -> None:
        with self._lock:
            self.used -= size
