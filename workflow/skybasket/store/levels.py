"""A dataset's items as each level sees them, and finding one by its id or label."""

from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import plain
from skybasket.spec.options import MIXED
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

ITEMS, ALL = 0, -1  # Levels of categories count from 1, the broadest.


def level_number(dataset: Dataset, name: str, option: str) -> int:
    if not dataset.levels:
        raise InputError(
            f"{option} needs categories, and {dataset.dataset!r} has none. {dataset.again_with} --levels "
            "A,B,C, which are columns of the lines or of a --catalog, or with --taxonomy FILE."
        )
    numbers = {plain(level): number for number, level in enumerate(dataset.levels, 1)}
    others = {MIXED: ALL} if option == "--level" else {}
    if plain(name) not in numbers | others:
        raise InputError(
            f"{dataset.dataset!r} has no level {name!r}. Give {option} one of: "
            f"{', '.join([*dataset.levels[:20], *others])}."
        )
    return (numbers | others)[plain(name)]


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
    own = "unnest(list_append(categories, item_id))" if level == ALL else f"coalesce(categories[{level}], item_id)"
    rows = f"SELECT item_id, {own} AS counted_as FROM {session.mining}.stored_items WHERE {dataset.own}"
    return f"(FROM ({rows}) WHERE counted_as IS NOT NULL)"


def above(session: Session, dataset: Dataset, level: int, broader: int) -> dict[int, int]:
    """For each item or category at one level, its category at a broader one."""
    return dict(
        session.rows(
            f"SELECT own.counted_as, min(wide.counted_as) FROM {members(session, dataset, level)} AS own "
            f"JOIN {members(session, dataset, broader)} AS wide USING (item_id) GROUP BY own.counted_as"
        )
    )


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
    raise InputError(f"No item in {place} has the id or label {name!r}.{near_items(session, items, name)}")


def near_items(session: Session, items: str, name: str) -> str:
    """A sentence that suggests ids or labels like a name, or nothing."""
    close = session.rows(
        f"SELECT DISTINCT word FROM (SELECT unnest([item, label]) AS word FROM {items}) "
        "WHERE word IS NOT NULL ORDER BY "
        "contains(lower(word), lower($name)) DESC, jaro_winkler_similarity(lower(word), lower($name)) DESC LIMIT 50",
        name=name,
    )
    return near_matches(name, (word for (word,) in close))
