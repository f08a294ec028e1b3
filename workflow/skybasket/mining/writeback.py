"""Stores a finished search's patterns, with all that they need to stay readable without their dataset."""

from __future__ import annotations

import numpy as np

from skybasket import arrays
from skybasket.mining.plan import Plan
from skybasket.mining.spool import SCHEMA, Spool
from skybasket.store.session import Session

RANKED = 100_000  # Up to this many patterns are numbered by rank. Sorting more would cost more than the search.


def write_patterns(session: Session, run_id: int, plan: Plan, spool: Spool) -> None:
    mining = session.mining
    positions, batches = spool.read(len(plan.promising))
    pattern_id = "pattern_id"
    if spool.size <= RANKED:
        pattern_id = "row_number() OVER (ORDER BY group_id, layer, amount DESC, support DESC, length, list_sort(codes))"
    session.execute(
        f"INSERT INTO {mining}.stored_patterns SELECT {run_id}, {pattern_id}, group_id, nullif(layer, 0), amount, "
        f"support, length, codes FROM {session.stream(SCHEMA, batches)}"
    )

    codes = np.zeros(len(plan.items), np.int32)
    codes[plan.promising[positions]] = np.arange(1, len(positions) + 1)
    items = plan.items.append_column("code", arrays.to_arrow(codes))
    named = session.temporary(f"FROM {session.stream(items.schema, items.to_batches())}")
    session.execute(
        f"INSERT INTO {mining}.stored_run_items SELECT {run_id}, code, item, label, support FROM {named} WHERE code > 0"
    )

    groups = arrays.batch(
        group_id=np.array([group.group_id for group in plan.totals]),
        group_key=arrays.texts([group.key for group in plan.totals]),
        group_values=arrays.texts([group.values for group in plan.totals]),
        transactions=np.array([group.transactions for group in plan.totals]),
        positive_amount=np.array([group.positive_amount for group in plan.totals]),
    )
    session.execute(
        f"INSERT INTO {mining}.stored_run_groups BY NAME SELECT {run_id} AS run_id, $dataset AS dataset, "
        "$unit AS unit, * "
        f"FROM {session.stream(groups.schema, [groups])}",
        dataset=plan.dataset.dataset,
        unit=plan.dataset.unit,
    )
