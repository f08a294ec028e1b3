"""Explains any itemset, mined or not, from the dataset's lines alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from skybasket.analysis.evaluate import Itemset, Score, evaluate
from skybasket.common.errors import InputError
from skybasket.spec.columns import Contribution
from skybasket.store import datasets
from skybasket.store.scope import GroupTotals, Scope
from skybasket.store.session import Session


@dataclass(frozen=True)
class Explanation:
    dataset: str
    utility: Decimal
    support: int
    lift: float | None
    all_confidence: float | None
    items: list[Contribution]
    transactions: list[dict]  # The best of those that have the whole itemset, with its utility in each.


def _ratio(part: float | Decimal, whole: float | Decimal) -> float | None:
    return float(part) / float(whole) if whole else None


def explain(session: Session, scope: Scope, names: Sequence[str], limit: int | None) -> Explanation:
    if not names:
        raise InputError("Name at least one item, by its id or label.")
    dataset, [totals] = scope.dataset, scope.totals(session)
    item_ids = datasets.item_numbers(session, dataset, names)
    named = f"FROM {datasets.item_rows(session, dataset)} WHERE list_contains({item_ids}, item_id) ORDER BY item"
    items, labels = zip(*session.rows(f"SELECT item, coalesce(label, item) {named}"), strict=True)
    rests = [Itemset(items[:at] + items[at + 1 :]) for at in range(len(items)) if len(items) > 1]
    whole, *scores = evaluate(session, scope, [Itemset(items), *(Itemset([item]) for item in items), *rests])
    supports = [score.support for score in scores[: len(items)]]
    rest_supports = [score.support for score in scores[len(items) :]] or [totals.transactions]

    contributions = []
    for item, label, earned, own, rest in zip(items, labels, whole.parts, supports, rest_supports, strict=True):
        confidence = _ratio(whole.support, rest)
        lift = None if confidence is None else _ratio(confidence * totals.transactions, own)
        contributions.append(Contribution(item, label, earned, _ratio(earned, whole.utility), own, confidence, lift))
    measures = _measures(session, whole, supports, totals, dataset.unit)
    behind = session.records(
        session.sql("results/transactions_behind", lines=scope.lines(session, item_ids)),
        length=len(items), dataset_id=dataset.dataset_id, unit=dataset.unit, limit=limit,
    )  # fmt: skip
    return Explanation(
        dataset.dataset,
        whole.utility,
        whole.support,
        measures["lift"],
        measures["all_confidence"],
        contributions,
        behind,
    )


def _measures(
    session: Session, score: Score, supports: Sequence[int], totals: GroupTotals, unit: Decimal
) -> dict[str, Any]:
    """By the SQL that measures a stored pattern. An itemset that never occurs has no lift."""
    if not score.support:
        return {"lift": None, "all_confidence": _ratio(0, max(supports))}
    return session.records(
        session.sql("results/measured_itemset"), amount=int(score.utility / unit), unit=unit, support=score.support,
        supports=supports, transactions=totals.transactions, positive_amount=totals.positive_amount,
    )[0]  # fmt: skip
