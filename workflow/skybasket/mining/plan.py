"""The SQL stage: TUs, TWUs, the reorganized transactions and pair TWUs, in that order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.engine.memory import Budget
from skybasket.engine.records import LOWEST, Array, PairMap
from skybasket.mining import pairs
from skybasket.mining.groups import Group, Items
from skybasket.mining.item_table import ItemTable, keyed_lines
from skybasket.mining.spool import Spool
from skybasket.spec.options import MineOptions, PatternOptions, RunOptions
from skybasket.store.datasets import Dataset
from skybasket.store.scope import GroupTotals, Scope
from skybasket.store.session import Session

LARGE_K = 50  # For a smaller k, the single items seed the floor well enough.


@dataclass
class Plan:
    """What a search and its write-back need from the database, but for the tid lists, which an executor keeps."""

    dataset: Dataset
    totals: list[GroupTotals]
    items: ItemTable
    groups: list[Group]  # Those that have promising items.
    promising: Array  # By position: the row of `items`.
    ranks: Array  # By position: the place in its group's TWU order, counted on from the groups before.
    line_starts: Array  # By position: how many lines the items before it have.
    pair_source: str = "engine"
    join_rows: int | None = None
    pair_map: PairMap | None = None


def included(session: Session, scope: Scope, options: RunOptions) -> list[int]:
    include = scope.itemset(session, options.include)
    if options.max_length and len(include) > options.max_length:
        raise InputError(f"--include names {len(include)} items, more than --max-length {options.max_length} allows.")
    return include


def reorganize(session: Session, scope: Scope, width: int, promising: str) -> str:
    """A query of the lines whose key is an `item` of the table `promising`."""
    stages = f"WITH lines AS ({keyed_lines(session, scope, width)}), promising AS (FROM {promising})"
    return f"{stages} {session.sql('stages/reorganized')}"


def plan_items(
    session: Session, scope: Scope, options: MineOptions, include: Sequence[int], spool: Spool, budget: Budget
) -> Plan:
    """Compute the TWUs, and keep the items that may reach their group's floor."""
    dataset, totals = scope.dataset, scope.totals(session)
    # A root's first bounds count a line again in each category above it.
    if scope.is_mixed and dataset.absolute_amount * (len(dataset.levels) + 1) >= -LOWEST:
        raise InputError("The utilities are too large to add up over all levels. Round them, or name one --level.")
    least = 1
    if options.min_support and not scope.is_mixed:  # There, all items are needed to tell which are related.
        least = options.min_support.at_least(min(own.transactions for own in totals))
    table = ItemTable(session, scope, with_twus=True, min_support=least)
    items = Items(*(table[name] for name in Items._fields))
    starts = np.searchsorted(table["group_id"], [group.group_id for group in totals]).tolist()
    baskets = _largest_baskets(session, dataset, options, keyed_lines(session, scope, table.width))
    groups = [
        Group(own, items.at(slice(start, stop)), list(include), baskets, dataset, options, spool, budget)
        for own, start, stop in zip(totals, starts, [*starts[1:], len(table)], strict=True)
    ]
    promising = np.flatnonzero(np.concatenate([group.promising for group in groups]))
    groups = [group for group in groups if len(group.limits)]
    ranks, first = np.empty(len(promising), np.int32), 0
    for group in groups:
        group.first, first = first, first + len(group.limits)
        ranks[group.first + group.order] = np.arange(group.first, first)
    line_starts = np.concatenate(([0], np.cumsum(items.support[promising])))
    return Plan(dataset, totals, table, groups, promising, ranks, line_starts)


def plan_lists(session: Session, scope: Scope, options: MineOptions, plan: Plan, budget: Budget) -> tuple[str, str]:
    """Reorganize the transactions, and add their pair TWUs to the plan if those are wanted or cheap.

    Returns two queries of the tid lists, without and with each item's `rank`.
    """
    keys = plan.items["key"][plan.promising]
    promising = session.held(arrays.batch(item=keys, position=np.arange(len(keys), dtype=np.int32), rank=plan.ranks))
    reorganized = reorganize(session, scope, plan.items.width, promising)

    # The self-join is smallest if all transactions are equally long, and often too large even then.
    lines, transactions = int(plan.line_starts[-1]), sum(group.transactions for group in plan.totals)
    least_rows, is_papers = lines * (lines - transactions) // (2 * transactions), options.algorithm != "auto"
    # It would also pair a category with its own items.
    if is_papers or (not scope.is_mixed and options.pair_budget and least_rows <= options.pair_budget):
        reorganized = f"FROM {session.temporary(reorganized)}"
        join = pairs.SelfJoin(session, reorganized, plan.groups, lines)
        plan.join_rows = join.rows
        if is_papers:
            plan.pair_source, plan.pair_map = "sql", join.co_existence_map(plan.ranks, budget)
        elif join.rows <= options.pair_budget:
            plan.pair_source = "sql"
            join.tighten_groups()

    tid_lists = pairs.over(session, reorganized, "stages/tid_lists")
    return tid_lists, f"FROM ({tid_lists}) JOIN {promising} USING (position)"


def _largest_baskets(session: Session, dataset: Dataset, options: MineOptions, lines: str) -> list[list[int]]:
    """Transactions whose subsets may seed a large top-k: all must be patterns, and earn no less elsewhere."""
    if not options.top_k or options.top_k < LARGE_K or dataset.total_utility < dataset.positive_utility:
        return []
    constraints = PatternOptions.among(options.parameters()).keys() - {"top_k", "min_length"}
    if constraints or options.is_grouped or options.is_mixed:
        return []
    enough = options.top_k.bit_length() + (options.min_length or 0)
    return [basket for (basket,) in session.rows(session.sql("plan/largest_baskets", lines=lines, enough=enough))]
