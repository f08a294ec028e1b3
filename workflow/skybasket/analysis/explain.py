"""Explains any itemset, mined or not, from the dataset's lines alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from skybasket.analysis.evaluate import Itemset, Score, evaluate
from skybasket.analysis.expectation import Expectation, expectations
from skybasket.analysis.tabular import SHOWN, Answer, Preview
from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.spec.columns import Column, columns_of
from skybasket.spec.figures import Contribution
from skybasket.spec.formats import estimate, money, ratio
from skybasket.store.scope import GroupTotals, Scope
from skybasket.store.session import Session


@dataclass(frozen=True)
class Explanation(Answer):
    """Its rows are its `items`."""

    dataset: str
    utility: Decimal
    support: int
    lift: float | None
    all_confidence: float | None
    items: list[Contribution]
    transactions: list[dict]  # The best of those that have the whole itemset, with its utility in each.
    group_key: str | None = None
    groups: list[Explanation] = field(default_factory=list)  # The same for each period or group, if there are any.
    # As for a bundle. None for one item, and for an itemset with too many splits to try.
    expected_support: float | None = None
    adjusted_lift: float | None = None
    p_value: float | None = None

    @property
    def columns(self) -> Sequence[Column]:
        return columns_of(Contribution)

    def headline(self) -> str:
        text = f"Together these earn {money([self.utility])(self.utility)} in {counted(self.support, 'transaction')}."
        if self.expected_support is None:
            return text
        lift = "" if self.adjusted_lift is None else f", so the adjusted lift is {ratio(self.adjusted_lift)}"
        return f"{text}\nBaskets of these sizes explain {estimate(self.expected_support)} by chance{lift}."

    def _rows(self) -> Sequence[Contribution]:
        return self.items

    def _preview(self) -> Preview:
        notes = [f"Its `groups` have the same for each of {len(self.groups):,}."] * bool(self.groups)
        return Preview(self.items[:SHOWN], len(self), self.headline(), notes)


def _ratio(part: float | Decimal, whole: float | Decimal) -> float | None:
    return float(part) / float(whole) if whole else None


def explain(session: Session, scope: Scope, names: Sequence[str], limit: int | None) -> Explanation:
    if not names:
        raise InputError("Name at least one item, by its id or label.")
    item_ids = scope.itemset(session, names)
    [whole] = _explained(session, scope.ungrouped, item_ids, limit)
    return replace(whole, groups=list(_explained(session, scope, item_ids, limit))) if scope.is_grouped else whole


def _explained(session: Session, scope: Scope, item_ids: list[int], limit: int | None) -> Iterator[Explanation]:
    """One for each group."""
    dataset, groups = scope.dataset, scope.totals(session)
    named = f"FROM {scope.items(session)} WHERE list_contains({item_ids}, item_id) ORDER BY item"
    items, labels = zip(*session.rows(f"SELECT item, coalesce(label, item) {named}"), strict=True)
    rests = [items[:at] + items[at + 1 :] for at in range(len(items)) if len(items) > 1]
    asked = [items, *([item] for item in items), *rests]
    all_scores = evaluate(session, scope, [Itemset(one, group.values) for group in groups for one in asked])
    expected, behind = expectations(session, scope, item_ids), defaultdict(list)
    for row in session.records(
        session.sql("results/transactions_behind", lines=scope.lines(session, item_ids)),
        length=len(items), dataset_id=dataset.dataset_id, unit=dataset.unit, limit=limit,
    ):  # fmt: skip
        behind[row.pop("group_id")].append(row)

    for at, totals in enumerate(groups):
        whole, *scores = all_scores[at * len(asked) : (at + 1) * len(asked)]
        supports = [score.support for score in scores[: len(items)]]
        rest_supports = [score.support for score in scores[len(items) :]] or [totals.transactions]
        parts = []
        for item, label, earned, own, rest in zip(items, labels, whole.parts, supports, rest_supports, strict=True):
            confidence = _ratio(whole.support, rest)
            lift = None if confidence is None else _ratio(confidence * totals.transactions, own)
            parts.append(Contribution(item, label, earned, _ratio(earned, whole.utility), own, confidence, lift))
        measures = _measures(session, whole, supports, totals, dataset.unit)
        yield Explanation(
            dataset.dataset, whole.utility, whole.support, measures["lift"], measures["all_confidence"], parts,
            behind[totals.group_id], totals.key, **expected.get(totals.group_id, Expectation())._asdict(),
        )  # fmt: skip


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
