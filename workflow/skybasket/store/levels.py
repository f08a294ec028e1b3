"""A dataset's items as each level sees them, and finding one by its id or label."""

from __future__ import annotations

from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import plain
from skybasket.spec.options import ScopeOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

ITEMS, ALL = 0, -1  # Levels of categories count from 1, the broadest.


def level_number(dataset: Dataset, options: ScopeOptions) -> int:
    if options.level is None:
        return ITEMS
    if not dataset.levels:
        raise InputError(
            f"--level needs categories, and {dataset.dataset!r} has none. Load it again with --replace and --levels "
            "A,B,C, which are columns of the lines or of a --catalog, or with --taxonomy FILE."
        )
    numbers = {plain(name): number for number, name in enumerate(dataset.levels, 1)}
    if not options.is_mixed and plain(options.level) not in numbers:
        raise InputError(
            f"{dataset.dataset!r} has no level {options.level!r}. Give --level one of: "
            f"{', '.join(dataset.levels[:20])}, mixed."
        )
    return ALL if options.is_mixed else numbers[plain(options.level)]


def item_rows(session: Session, dataset: Dataset, level: int = ITEMS) -> str:
    """A subquery of `item_id`, `item`, `label` and `parent_id`. An item with no category at a level stands there."""
    parent = "list_last([one FOR one IN categories IF one IS NOT NULL])" if level == ALL else "NULL::INTEGER"
    items = f"SELECT item_id, item, label, {parent} AS parent_id FROM {session.mining}.stored_items WHERE {dataset.own}"
    if level == ITEMS:
        return f"({items})"
    categories = (
        f"SELECT item_id, item, nullif(name, item), parent_id FROM {session.mining}.stored_categories "
        f"WHERE {dataset.own}"
    )
    if level == ALL:
        return f"({items} UNION ALL {categories})"
    return f"({items} AND categories[{level}] IS NULL UNION ALL {categories} AND level = {level})"


def members(session: Session, dataset: Dataset, level: int) -> str:
    """A subquery of each `item_id` with each item or category that it counts toward at a level, `counted_as`."""
    above = "unnest(list_append(categories, item_id))" if level == ALL else f"coalesce(categories[{level}], item_id)"
    rows = f"SELECT item_id, {above} AS counted_as FROM {session.mining}.stored_items WHERE {dataset.own}"
    return f"(FROM ({rows}) WHERE counted_as IS NOT NULL)"


def is_named(session: Session, items: str, name: str) -> bool:
    return bool(session.rows(f"FROM {items} WHERE $name IN (item, label) LIMIT 1", name=name))


def resolve_item(session: Session, items: str, column: str, name: str, place: str) -> Any:
    """A column of the one row of `items` that a name means. An id wins over a label."""
    matches = session.rows(
        f"SELECT DISTINCT item, {column} FROM {items} WHERE $name IN (item, label) ORDER BY item <> $name, item",
        name=name,
    )
    if matches and (len(matches) == 1 or matches[0][0] == name):
        return matches[0][1]
    if matches:
        ids = ", ".join(repr(item) for item, _ in matches[:8])
        raise InputError(f"The label {name!r} belongs to {len(matches)} items ({ids}). Name one by its id.")
    close = session.rows(
        f"SELECT DISTINCT word FROM (SELECT unnest([item, label]) AS word FROM {items}) "
        "WHERE word IS NOT NULL ORDER BY "
        "contains(lower(word), lower($name)) DESC, jaro_winkler_similarity(lower(word), lower($name)) DESC LIMIT 50",
        name=name,
    )
    raise InputError(f"No item in {place} has the id or label {name!r}.{near_matches(name, (w for (w,) in close))}")
