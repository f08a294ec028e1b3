"""Which of a dataset's lines are meant. Whatever mines or scores them gets them from here."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.spec.options import AnswerOptions
from skybasket.store import datasets
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.session import Session


class GroupTotals(NamedTuple):
    group_id: int
    values: str | None  # A JSON object.
    transactions: int
    positive_amount: int

    @property
    def key(self) -> str | None:
        return self.values and datasets.group_key(self.values)


@dataclass(frozen=True)
class Scope:
    """By default all of them, as one group whose number is 0."""

    dataset: Dataset
    first: int | None = None  # Only this many transactions, from the start: the dataset as it was before an append.
    only_group: int | None = None
    excluded: tuple[int, ...] = ()
    per_group: bool = False

    @classmethod
    def asked(cls, session: Session, dataset: Dataset, options: AnswerOptions) -> Scope:
        if options.per_group and not dataset.group_columns:
            raise InputError(
                f"--per-group needs groups, and {dataset.dataset!r} has none. Load it with --group COLUMN."
            )
        excluded = datasets.item_numbers(session, dataset, options.exclude)
        return cls(dataset, excluded=tuple(excluded), per_group=options.per_group)

    @classmethod
    def seen_by(cls, session: Session, run: RunRow) -> Scope | None:
        """A run's transactions with all their items, unless they have been replaced or dropped."""
        dataset = datasets.find(session, run["dataset"])
        if dataset is None or dataset.dataset_id != run["dataset_id"]:
            return None
        return cls(dataset, run["dataset_transactions"], per_group=run["parameters"].get("per_group", False))

    def lines(self, session: Session, item_ids: Iterable[int] | None = None) -> str:
        """A query of `group_id`, `tid`, `item_id` and `amount`, for all items or for some."""
        conditions = {
            f"dataset_id = {self.dataset.dataset_id}": True,
            f"tid < {self.first}": self.first is not None,
            f"t.group_id = {self.only_group}": self.only_group is not None,
            f"item_id NOT IN ({_listed(self.excluded)})": bool(self.excluded),
            f"item_id IN (SELECT unnest([{_listed(item_ids or ())}]::INTEGER[]))": item_ids is not None,
        }
        tables = f"{session.mining}.stored_lines"
        if self.per_group or self.only_group is not None:
            tables += f" JOIN {session.mining}.stored_transactions AS t USING (dataset_id, tid)"
        return (
            f"SELECT {'t.group_id' if self.per_group else 0} AS group_id, tid, item_id, amount FROM {tables} "
            f"WHERE {' AND '.join(condition for condition, applies in conditions.items() if applies)}"
        )

    def totals(self, session: Session) -> list[GroupTotals]:
        """Each group's, in the order of their numbers. Excluding items changes none of them."""
        dataset, whole = self.dataset, replace(self, excluded=())
        if whole == Scope(dataset):
            return [GroupTotals(0, None, dataset.transactions, int(dataset.positive_utility / dataset.unit))]
        query = session.sql(
            "plan/groups", lines=whole.lines(session), dataset_id=dataset.dataset_id, per_group=self.per_group
        )
        return [GroupTotals(*row) for row in session.rows(query)]


def _listed(numbers: Iterable[int]) -> str:
    return ", ".join(map(str, numbers))
