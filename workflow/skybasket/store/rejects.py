"""The bad rows that loads have set aside, `mining.rejects`."""

from collections.abc import Sequence
from datetime import date

from skybasket.store.session import Session


def add(session: Session, name: str, version: int, rows: str) -> None:
    """A load that is tried again adds none twice. The table `rows` calls their source `source_name`."""
    rejects = f"{session.mining}.rejects"
    session.execute(
        f"INSERT INTO {rejects} BY NAME SELECT $name AS dataset, $version AS dataset_version, * "
        f"FROM (SELECT * RENAME (source_name AS source) FROM {rows}) "
        f"ANTI JOIN (FROM {rejects} WHERE dataset = $name AND dataset_version = $version) "
        "USING (source, line, value, reason)",
        name=name,
        version=version,
    )


def forget_transactions(session: Session, name: str, transactions: str) -> None:
    """Of a query of their ids: those that have been read again, or removed."""
    session.execute(
        f"DELETE FROM {session.mining}.rejects WHERE dataset = $name AND transaction IN ({transactions})", name=name
    )


def forget_days(session: Session, name: str, since: date | None, sources: Sequence[str]) -> None:
    """Those that a sync has read again: the rows from a day on, and those of its sources that have no day."""
    session.execute(
        f"DELETE FROM {session.mining}.rejects WHERE dataset = $name AND ($since::DATE IS NULL OR time >= $since::DATE "
        "OR (time IS NULL AND transaction IS NULL AND list_contains($sources::VARCHAR[], source)))",
        name=name,
        since=since,
        sources=list(sources),
    )


def has_any(session: Session, name: str) -> bool:
    return bool(session.rows(f"FROM {session.mining}.rejects WHERE dataset = $name LIMIT 1", name=name))
