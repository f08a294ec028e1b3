"""Which of a dataset's lines are meant. Whatever mines or scores them gets them from here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.spec.options import ScopeOptions
from skybasket.store import datasets, holdout, levels, transactions
from skybasket.store.datasets import Dataset
from skybasket.store.levels import ALL, ITEMS
from skybasket.store.runs import RunRow
from skybasket.store.session import Session
from skybasket.store.transactions import Chosen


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
    """By default all of them, as one group whose number is 0. It serves only the session that made it."""

    dataset: Dataset
    chosen: Chosen | None = None
    level: int = ITEMS
    excluded: tuple[int, ...] = ()  # Items, and categories with all that is below them.
    held: str | None = None  # A table of its lines.

    @classmethod
    def asked(
        cls, session: Session, dataset: Dataset, options: ScopeOptions, as_of: RunRow | None = None,
        group: str | None = None,
    ) -> Scope:  # fmt: skip
        level = ITEMS if options.level is None else levels.level_number(dataset, options.level, "--level")
        scope = cls(dataset, transactions.choose(session, dataset, options, as_of, group), level)
        return replace(scope, excluded=tuple(scope._number(session, name, anywhere=True) for name in options.exclude))

    @classmethod
    def seen_by(cls, session: Session, run: RunRow) -> Scope | None:
        """A run's lines, unless they have been changed or dropped."""
        dataset, options = datasets.find(session, run["dataset"]), lines_asked(run)
        if dataset is None or dataset.dataset_id != run["dataset_id"]:
            return None
        if run["dataset_version"] < max(dataset.lines_revised, dataset.levels_revised if options.level else 0):
            return None
        try:
            scope = cls.asked(session, dataset, options, run)
        except InputError:  # A label that it excluded has come to mean something else.
            return None
        if later := run["parameters"].get("holdout"):
            return replace(scope, chosen=holdout.split(session, dataset, scope.chosen, later).earlier)
        return scope

    @property
    def groups(self) -> Sequence[str | None]:
        return self.chosen.groups if self.chosen else (None,)

    @property
    def is_grouped(self) -> bool:
        return self.groups[0] is not None

    @property
    def is_mixed(self) -> bool:
        return self.level == ALL

    @property
    def unrolled(self) -> Scope:
        """The same, with each line counted once. Cross-level lines count it again in each category above it."""
        return replace(self, level=ITEMS, held=None) if self.is_mixed else self

    @property
    def ungrouped(self) -> Scope:
        """The same lines, as one group."""
        return replace(self, chosen=self.chosen and Chosen(f"(SELECT tid, 0 AS group_id FROM {self.chosen.table})"))

    def items(self, session: Session) -> str:
        """A subquery of `item_id`, `item`, `label` and `parent_id`."""
        return levels.item_rows(session, self.dataset, self.level)

    def _number(self, session: Session, name: str, anywhere: bool = False) -> int:
        items, place = self.items(session), repr(self.dataset.dataset)
        everything = levels.item_rows(session, self.dataset, ALL)
        if self.dataset.levels and not levels.is_named(session, items, name):
            if not anywhere and levels.is_named(session, everything, name):
                raise InputError(
                    f"{name!r} is at another level of {place}. Choose that with --level, or --level mixed."
                )
            items = everything if anywhere else items
        return levels.resolve_item(session, items, "item_id", name, place)

    def itemset(self, session: Session, names: Sequence[str]) -> list[int]:
        """The numbers of the items with these ids or, failing that, labels, if one pattern can hold them all."""
        numbers = {self._number(session, name): name for name in names}
        if not numbers or not (self.excluded or self.is_mixed):
            return sorted(numbers)
        parents = dict(session.rows(f"SELECT item_id, parent_id FROM {levels.item_rows(session, self.dataset, ALL)}"))
        for number, name in numbers.items():
            above: int | None = number
            while above is not None:
                if above in self.excluded:
                    raise InputError(f"{name!r} is both asked for and removed by --exclude. Drop one of them.")
                if above != number and above in numbers:
                    raise InputError(
                        f"{name!r} is in the category {numbers[above]!r}, and no pattern holds both. Drop one of them."
                    )
                above = parents[above]
        return sorted(numbers)

    def lines(self, session: Session, item_ids: Iterable[int] | None = None) -> str:
        """A query of `group_id`, `tid`, `item_id` and `amount`, for all items or for some."""
        dataset, wanted = self.dataset, "true" if item_ids is None else _among(item_ids)
        if self.held:
            return f"FROM {self.held} WHERE {wanted}"
        tables, kept = f"{session.mining}.stored_lines", dataset.own
        if self.chosen:
            tables += f" JOIN {self.chosen.table} USING (tid)"
        if self.excluded:
            below = f"{levels.members(session, dataset, ALL)} WHERE {_among(self.excluded, 'counted_as')}"
            kept += f" AND item_id NOT IN (SELECT item_id FROM {below})"
        lines = (
            f"SELECT {'group_id' if self.chosen else 0} AS group_id, tid, item_id, amount FROM {tables} WHERE {kept}"
        )
        if self.level == ITEMS:
            return f"{lines} AND {wanted}"
        summed = (
            f"SELECT group_id, tid, counted_as AS item_id, sum(amount)::BIGINT AS amount FROM ({lines}) "
            f"JOIN {levels.members(session, dataset, self.level)} USING (item_id) GROUP BY group_id, tid, counted_as"
        )
        return f"FROM ({summed}) WHERE {wanted}"

    def for_reuse(self, session: Session) -> Scope:
        """The same, for reading its lines several times: categories are summed once."""
        return self if self.level == ITEMS else replace(self, held=session.temporary(self.lines(session)))

    def totals(self, session: Session) -> list[GroupTotals]:
        """Each group's, in the order of their numbers. Excluding items changes none of them."""
        dataset, whole = self.dataset, self.unrolled
        if dataset.total_utility == dataset.positive_utility:  # Then summing a category changes no TU.
            whole = replace(whole, level=ITEMS, held=None)
        if self.excluded:
            whole = replace(whole, excluded=(), held=None)
        if whole == Scope(dataset):
            return [GroupTotals(0, None, dataset.transactions, int(dataset.positive_utility / dataset.unit))]
        rows = session.rows(session.sql("plan/groups", lines=whole.lines(session)))
        return [GroupTotals(number, self.groups[number], *totals) for number, *totals in rows]


def lines_asked(run: RunRow) -> ScopeOptions:
    """Excluded items are among them, unless that would alter what a category earns."""
    options = ScopeOptions(**ScopeOptions.among(run["parameters"]))
    return options if options.level else replace(options, exclude=())


def _among(numbers: Iterable[int], column: str = "item_id") -> str:
    return f"{column} IN (SELECT unnest([{', '.join(map(str, numbers))}]::INTEGER[]))"
