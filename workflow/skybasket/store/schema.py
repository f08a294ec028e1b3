"""Creates the `mining` schema from sql/schema.sql, or has Alembic upgrade it. Views are made afresh either way."""

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.sqltext import folder, statement
from skybasket.common.version import __version__
from skybasket.store.session import Session

SCHEMA = "mining"
MACROS = ("pair_twu", "recommend", "score", "utility_lists")
# The revision that brought each view, if not the first. In an older store, one of that name is the user's own.
BROUGHT_BY = dict.fromkeys(("bundles", "categories", "item_categories", "recommend", "rules", "transactions"), "0002")
BROUGHT_BY |= {"score": "0003"}


def revisions() -> list[str]:
    """The revisions in order. A revision's file name starts with its number."""
    return sorted(path.name.partition("_")[0] for path in (folder("migrations") / "versions").glob("[0-9]*.py"))


def revision_of(session: Session) -> str | None:
    """The store's revision, or None if there is no store. A newer store is refused."""
    if not session.value(
        "SELECT count(*) FROM duckdb_tables() WHERE database_name = current_database() "
        f"AND schema_name = '{SCHEMA}' AND table_name = 'alembic_version'"
    ):
        return None
    revision = session.value(f"SELECT max(version_num) FROM {session.mining}.alembic_version")
    if revision not in revisions():
        raise InputError(
            f"This database was written by a newer release of skybasket: its format is {revision!r}, and "
            f"skybasket {__version__} reads up to {revisions()[-1]!r}. Upgrade skybasket. Nothing was changed."
        )
    return revision


def bring_up_to_date(session: Session) -> str | None:
    """In one transaction. Returns the revision that it had."""
    revision = revision_of(session)
    if revision == revisions()[-1]:
        return revision
    views = sorted(path.stem for path in (folder("sql") / "views").glob("*.sql"))
    # A macro is bound in its caller's schema. It names the database only if it must, to survive a rename.
    inner = session.mining if session.catalog.lower() == SCHEMA else SCHEMA
    try:
        with session.transaction():
            if revision is None:
                session.execute(f"CREATE SCHEMA IF NOT EXISTS {session.mining}; {session.sql('schema')}")
            else:
                from skybasket.store.upgrade import run_revisions

                for name in (name for name in views if BROUGHT_BY.get(name, "") <= revision):
                    session.execute(f"DROP {'MACRO TABLE' if name in MACROS else 'VIEW'} IF EXISTS {inner}.{name}")
                run_revisions(session, inner)
            # DuckDB 1.4.0 and 1.4.1 lose a stored WITH. So views hold theirs as text, and macros have none.
            for name in views:
                session.execute(
                    statement(
                        f"views/{name}",
                        name in MACROS,
                        mining=inner,
                        firsts="true",
                        combined="sum",
                        k="asked.wanted",
                        among="true",
                    )
                )
    except duckdb.CatalogException as error:
        raise InputError(
            f"The schema `mining` already holds something of yours with a name that skybasket needs: {error}\n"
            "Rename it, or use another file with --db."
        ) from None
    return revision
