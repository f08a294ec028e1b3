"""Stores what a run's patterns need to stay readable without their dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skybasket.common import arrays
from skybasket.store import runs, transactions
from skybasket.store.datasets import Dataset
from skybasket.store.scope import GroupTotals, Scope
from skybasket.store.session import Session


def write_groups(session: Session, run_id: int, totals: Sequence[GroupTotals], dataset: Dataset) -> None:
    groups = arrays.batch(
        group_id=np.array([group.group_id for group in totals]),
        group_key=arrays.texts([group.key for group in totals]),
        group_values=arrays.texts([group.values for group in totals]),
        transactions=np.array([group.transactions for group in totals]),
        positive_amount=np.array([group.positive_amount for group in totals]),
    )
    runs.add_groups(session, run_id, session.stream(groups.schema, [groups]), dataset)


def describe(session: Session, scope: Scope) -> dict[str, Any]:
    """The `details` that every kind of run has."""
    dataset = scope.dataset
    days = transactions.first_and_last_day(session, dataset, scope.chosen)
    return {"utility_meaning": dataset.utility_meaning, "levels": dataset.levels, "days": days and list(map(str, days))}
