"""The transactions that the last sync removed because its source lacked them.

The source may only have been half loaded. By the next night their day may be before the sync's first, so that night
looks for them too.
"""

from datetime import date

from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

DIGEST = "(md5_number(transaction::VARCHAR) >> 64)::UBIGINT"


def remember(session: Session, dataset: Dataset, transactions: str | None) -> None:
    """In place of the earlier ones: those of a query with `transaction` and `time`."""
    table = f"{session.mining}.stored_missing"
    session.execute(f"DELETE FROM {table} WHERE {dataset.own}")
    if transactions:
        session.execute(f"INSERT INTO {table} SELECT {dataset.dataset_id}, {DIGEST}, time::DATE FROM ({transactions})")


def first_day(session: Session, dataset: Dataset) -> date | None:
    return session.value(f"SELECT min(day) FROM {session.mining}.stored_missing WHERE {dataset.own}")


def is_among(session: Session, dataset: Dataset) -> str:
    """A condition on `transaction`."""
    return f"{DIGEST} IN (SELECT digest FROM {session.mining}.stored_missing WHERE {dataset.own})"
