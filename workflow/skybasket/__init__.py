"""Find the item combinations that earn the most in a warehouse's order lines."""

from __future__ import annotations

import importlib
import logging
import os
from typing import TYPE_CHECKING, Any

from skybasket.common.errors import InputError, SkybasketError
from skybasket.common.version import __version__

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from skybasket.api.run import Run
    from skybasket.api.warehouse import Warehouse
    from skybasket.spec.columns import Bundle, Pattern, Rule
    from skybasket.spec.figures import Suggestion

__all__ = [
    "Bundle",
    "InputError",
    "Pattern",
    "Rule",
    "Run",
    "SkybasketError",
    "Suggestion",
    "Warehouse",
    "__version__",
    "connect",
]
_HOMES = dict.fromkeys(("Bundle", "Pattern", "Rule"), "spec.columns")
_HOMES |= {"Suggestion": "spec.figures", "Run": "api.run", "Warehouse": "api.warehouse"}

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    """The classes are imported on first use, so that `skybasket --help` loads no DuckDB."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def connect(database: str | os.PathLike[str] | DuckDBPyConnection = "warehouse.duckdb", **options: Any) -> Warehouse:
    """Use a DuckDB file, or a connection that the caller keeps open. The `options` are those of `ConnectOptions`.

    A file is held only while a call reads or writes it. When another process holds it, calls wait up
    to `lock_timeout` seconds. `memory_limit`, such as "4GB", is given to DuckDB, which spills past it.
    """
    from skybasket.api.warehouse import Warehouse
    from skybasket.spec.options import ConnectOptions

    if database is None:
        raise InputError("The database must be a path or a DuckDB connection, not None.")
    return Warehouse(ConnectOptions.of({"db": database} | options))
