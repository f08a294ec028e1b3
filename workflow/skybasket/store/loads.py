"""The log of loads and deletions, `mining.loads`."""

from datetime import date
from typing import Any

from skybasket.store import datasets, runs
from skybasket.store.session import Session


def record(
    session: Session,
    name: str,
    mode: str,
    source: str,
    *,
    since: date | None = None,
    added: int = 0,
    replaced: int = 0,
    removed: int = 0,
    rejected: int = 0,
) -> None:
    """Once the dataset has been changed. `rejected` counts rows, and the others transactions."""
    dataset = datasets.require(session, name)
    session.insert(
        "loads",
        load_id=session.next_value("load_ids"),
        dataset=name,
        version=dataset.version,
        mode=mode,
        loaded_at=runs.now(),
        source=source,
        since=since,
        added=added,
        replaced=replaced,
        removed=removed,
        rejected=rejected,
        transactions=dataset.transactions,
    )


def latest_id(session: Session, name: str) -> int | None:
    return session.value(f"SELECT max(load_id) FROM {session.mining}.loads WHERE dataset = $name", name=name)


def select(session: Session, name: str | None, limit: int | None) -> list[dict[str, Any]]:
    """Newest first."""
    rows = f"FROM {session.mining}.loads WHERE $name IS NULL OR dataset = $name"
    return session.records(f"{rows} ORDER BY load_id DESC LIMIT $limit", name=name, limit=limit)


def forget(session: Session, name: str) -> None:
    session.execute(f"DELETE FROM {session.mining}.loads WHERE dataset = $name", name=name)
