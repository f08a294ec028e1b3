"""New database files. Making the views takes a tenth of a second, so an empty store is kept in the cache and copied."""

import os
from contextlib import closing, suppress
from pathlib import Path

import duckdb

from skybasket.common import cache
from skybasket.common.errors import InputError
from skybasket.common.sqltext import folder, literal
from skybasket.store import schema
from skybasket.store.session import Session


def _write(path: Path, as_store: bool) -> None:
    """In the format that DuckDB 1.0 and later read."""
    with closing(duckdb.connect(config={"autoinstall_known_extensions": False})) as connection:
        connection.execute(f"ATTACH {literal(str(path))} AS draft (STORAGE_VERSION 'v1.0.0'); USE draft")
        if as_store:
            schema.bring_up_to_date(Session(connection))
        connection.execute("USE memory; DETACH draft")


def write_store(path: Path) -> None:
    sources = cache.digest(folder("store"), "schema.py"), cache.digest(folder("sql"), "**/*.sql")
    name = f"store-{'-'.join(sources)}-{duckdb.__version__}"
    if content := cache.read(name):
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return
    _write(path, as_store=True)
    with suppress(OSError):
        cache.write(name, path.read_bytes())


def create(path: Path, scratch: Path, as_store: bool) -> None:
    """Make the file appear whole or not at all."""
    if (log := Path(f"{path}.wal")).exists() and not path.exists():  # DuckDB would replay it into the new file.
        raise InputError(
            f"{log} is the log of a database that is no longer there. If that was moved, move the log with it. "
            "If not, delete it."
        )
    draft = scratch / "new.duckdb"
    # The views of a database that is named like their schema must name it.
    if as_store and not path.name.lower().lstrip(".").startswith(schema.SCHEMA):
        write_store(draft)
    else:
        _write(draft, as_store=False)
    try:
        os.link(draft, path)
    except FileExistsError:
        pass
    except OSError:  # A file system without hard links.
        os.rename(draft, path)
    draft.unlink(missing_ok=True)
