"""Makes ahead of time all that first runs would make and keep."""

import importlib
import pkgutil
import tempfile
from pathlib import Path

from skybasket.common import cache
from skybasket.engine import kernels, native
from skybasket.store import blank
from skybasket.store.database import reported


def fill_cache(portable: bool) -> Path:
    """Returns its folder."""
    modules = [
        importlib.import_module(one.name) for one in pkgutil.iter_modules(kernels.__path__, f"{kernels.__name__}.")
    ]
    with reported(), tempfile.TemporaryDirectory() as scratch:
        folder = cache.own_folder()
        native.compile_all(modules, portable)
        blank.write_store(Path(scratch, "empty.duckdb"))
    return folder
