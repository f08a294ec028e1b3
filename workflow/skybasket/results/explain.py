"""Explains any itemset, mined or not, from the dataset's lines alone."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from skybasket.errors import InputError
from skybasket.store import datasets
from skybasket.store.session import Session


@dataclass(frozen=True)
class Contribution:
    item: str
    label: str
    utility: Decimal  # What it earns in the transactions that have the whole itemset.
    share: float | None  # Of the itemset's utility.
    support: int  # Its own.
    confidence: float | None  # The share of the other items' transactions that have it too.
    lift: float | None  # That confidence, over its share of all transactions.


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


def explain(session: Session, name: str, items: Sequence[str], group: str | None, limit: int | None) -> Explanation:
    dataset, mining = datasets.require(session, name), session.mining
    if not items or (limit or 0) < 0:
        raise InputError("Name at least one item, by its id or label, and a --limit of zero or more.")
    item_ids = sorted(set(datasets.item_numbers(session, dataset, items)))
    own, total = f"dataset_id = {dataset.dataset_id}", dataset.transactions
    lines = (
        f"SELECT tid, item_id, amount FROM {mining}.stored_lines WHERE {own} "
        f"AND item_id IN ({', '.join(map(str, item_ids))})"
    )
    if group is not None:
        members = (
            f"FROM {mining}.stored_transactions WHERE {own} "
            f"AND group_id = {datasets.group_number(session, dataset, group)}"
        )
        lines, total = (
            f"{lines} AND tid IN (SELECT tid {members})",
            session.value(f"SELECT count(*) {members}"),
        )
    parameters = {"item_ids": item_ids, "dataset_id": dataset.dataset_id, "unit": dataset.unit}
    rows = session.rows(session.sql("results/contributions", lines=lines), **parameters)
    utility, support = sum((row[2] for row in rows), Decimal(0)), rows[0][4]
    contributions = []
    for item, label, earned, item_support, _, others in rows:
        confidence = _ratio(support, others if len(rows) > 1 else total)
        lift = None if confidence is None else _ratio(confidence * total, item_support)
        contributions.append(Contribution(item, label, earned, _ratio(earned, utility), item_support, confidence, lift))
    lift = None
    if support:
        exponent = math.log(support / total) - sum(math.log(item.support / total) for item in contributions)
        lift = math.exp(exponent) if exponent < 709 else math.inf
    behind = session.records(session.sql("results/transactions_behind", lines=lines), limit=limit, **parameters)
    confidence = _ratio(support, max(item.support for item in contributions))
    return Explanation(name, utility, support, lift, confidence, contributions, behind)
