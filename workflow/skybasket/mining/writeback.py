"""Hands a finished search's patterns to the store, with all that they need to stay readable without their dataset."""

from __future__ import annotations

import numpy as np

from skybasket.common import arrays
from skybasket.mining.plan import Plan
from skybasket.mining.spool import SCHEMA, Spool
from skybasket.store import runs
from skybasket.store.session import Session


def write_back(session: Session, run_id: int, plan: Plan, spool: Spool) -> None:
    positions, batches = spool.read(len(plan.promising))
    runs.add_patterns(session, run_id, session.stream(SCHEMA, batches), spool.size)

    codes = np.zeros(len(plan.items), np.int32)
    codes[plan.promising[positions]] = np.arange(1, len(positions) + 1)
    items = plan.items.append_column("code", arrays.to_arrow(codes))
    runs.add_items(session, run_id, session.held(items))

    groups = arrays.batch(
        group_id=np.array([group.group_id for group in plan.totals]),
        group_key=arrays.texts([group.key for group in plan.totals]),
        group_values=arrays.texts([group.values for group in plan.totals]),
        transactions=np.array([group.transactions for group in plan.totals]),
        positive_amount=np.array([group.positive_amount for group in plan.totals]),
    )
    runs.add_groups(session, run_id, session.stream(groups.schema, [groups]), plan.dataset)
