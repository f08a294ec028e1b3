"""A dataset's categories, which follow from what its catalogs list and its lines say."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skybasket.common import arrays
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


class Category(NamedTuple):
    """It is its whole path: one name under two parents is two categories."""

    level: int
    parent: str | None  # Its id.
    name: str


def listed(session: Session, dataset: Dataset) -> str:
    """A query of what its catalogs have said: each `item`'s `name` at each `level`."""
    return f"SELECT item, level, name FROM {session.mining}.stored_catalog WHERE {dataset.own}"


def sizes(session: Session, dataset: Dataset) -> dict[str, int]:
    """The number of categories at each level."""
    own = f"{session.mining}.stored_categories WHERE {dataset.own}"
    counts = dict(session.rows(f"SELECT level, count(*) FROM {own} GROUP BY level")) if dataset.levels else {}
    return {name: counts.get(level, 0) for level, name in enumerate(dataset.levels, 1)}


def gaps(session: Session, dataset: Dataset) -> tuple[list[str], list[str]]:
    """The items that have no category, and those whose lines disagree about it."""
    items = f"SELECT item FROM {session.mining}.stored_items WHERE {dataset.own}"
    paths = session.sql("load/votes", own=dataset.own, value="path")
    torn = (
        "SELECT item_id FROM (SELECT item_id, generate_subscripts(value, 1) AS level, unnest(value) AS name "
        f"FROM ({paths})) GROUP BY item_id, level HAVING min(name) <> max(name)"
    )
    without, both = (
        [item for (item,) in session.rows(f"{items} AND {condition} ORDER BY item")]
        for condition in ("categories IS NULL", f"item_id IN ({torn})")
    )
    return without, both


def rebuild(session: Session, dataset_id: int, levels: Sequence[str], key: str, known: int) -> bool:
    """Store the categories, and each item's. `key` is SQL for an item as catalogs list it.

    True if one of the items numbered below `known` is now in other categories, or in ones with other ids.
    """
    own, mining = f"dataset_id = {dataset_id}", session.mining
    old_ids = dict(session.rows(f"SELECT item_id, item FROM {mining}.stored_categories WHERE {own}"))
    items = session.rows(f"SELECT item_id, item, categories FROM {mining}.stored_items WHERE {own}")
    namer = _Namer({item for _, item, _ in items}, levels)
    paths: defaultdict[int, dict[int, str]] = defaultdict(dict)  # By item and level, a category's id.
    named = session.rows(session.sql("load/item_paths", own=own, key=key, value="path"))
    for level, rows in itertools.groupby(named, key=lambda row: row[1]):
        found = {item: Category(level, next(reversed(paths[item].values()), None), name) for item, _, name in rows}
        ids = namer.name(set(found.values()))
        for item, category in found.items():
            paths[item][level] = ids[category]

    numbers = dict(zip(namer.categories, itertools.count(max((number for number, *_ in items), default=0) + 1)))
    categories = namer.categories.values()
    table = arrays.batch(
        item_id=np.array([*numbers.values()], np.int32), item=arrays.texts([*numbers]),
        name=arrays.texts([one.name for one in categories]),
        level=np.array([one.level for one in categories], np.int32),
        parent_id=np.array([numbers.get(one.parent or "", -1) for one in categories], np.int32),
    )  # fmt: skip
    session.execute(f"DELETE FROM {mining}.stored_categories WHERE {own}")
    session.execute(
        f"INSERT INTO {mining}.stored_categories SELECT {dataset_id}, * REPLACE (nullif(parent_id, -1) AS parent_id) "
        f"FROM {session.held(table)}"
    )
    lists = [[numbers.get(path.get(level, "")) for level in range(1, max(path) + 1)] for path in paths.values()]
    assigned = arrays.batch(item_id=np.array([*paths], np.int32), list=arrays.texts([json.dumps(one) for one in lists]))
    session.execute(
        f"UPDATE {mining}.stored_items AS i SET categories = found.list::INTEGER[] FROM (SELECT item_id, list FROM "
        f"{mining}.stored_items LEFT JOIN {session.held(assigned)} USING (item_id) WHERE {own}) AS found "
        f"WHERE {own} AND i.item_id = found.item_id AND i.categories IS DISTINCT FROM found.list::INTEGER[]"
    )
    return any(
        [old_ids[number] for number in before or () if number is not None] != [*paths[item].values()]
        for item, _, before in items
        if item < known
    )


class _Namer:
    """Gives each category an id that no other category and no item has."""

    def __init__(self, items: set[str], levels: Sequence[str]) -> None:
        self.items, self.levels = items, levels
        self.categories: dict[str, Category] = {}

    def name(self, level: set[Category]) -> dict[Category, str]:
        """Those of one level. Levels come broadest first."""
        uses, ids = Counter(one.name for one in level), {}
        for one in sorted(level, key=lambda one: (uses[one.name] > 1, one.name, one.parent or "")):
            ids[one] = next(
                text
                for text in self._spellings(one, uses[one.name] == 1)
                if text not in self.items and text not in self.categories
            )
            self.categories[ids[one]] = one
        return ids

    def _spellings(self, category: Category, is_unique: bool) -> Iterator[str]:
        if is_unique:
            yield category.name
        path = [category]
        while path[0].parent is not None:
            path.insert(0, self.categories[path[0].parent])
        whole = " > ".join(one.name for one in path)
        if len(path) > 1:
            yield whole
        yield f"{whole} ({self.levels[category.level - 1]})"
        yield from (f"{whole} ({number})" for number in itertools.count(2))
