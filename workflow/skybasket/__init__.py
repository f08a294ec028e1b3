"""Find the item combinations that earn the most in a warehouse's order lines."""

from __future__ import annotations

import logging
import os
from typing import TYPE_CHECKING

from skybasket.errors import InputError, SkybasketError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from skybasket.api import Warehouse

__all__ = ["InputError", "SkybasketError", "connect"]
__version__ = "0.1.0"

logging.getLogger(__name__).addHandler(logging.NullHandler())


def connect(
    database: str | os.PathLike[str] | DuckDBPyConnection = "warehouse.duckdb",
    *,
    memory_limit: str | None = None,
    lock_timeout: float = 60,
) -> Warehouse:
    """Use a DuckDB file, or a connection that the caller keeps open.

    A file is held only while a call reads or writes it. When another process holds it, calls wait up
    to `lock_timeout` seconds. `memory_limit`, such as "4GB", is given to DuckDB, which spills past it.
    """
    from skybasket.api import Warehouse  # Here, so that `skybasket --help` loads no DuckDB.

    return Warehouse(database, memory_limit=memory_limit, lock_timeout=lock_timeout)
