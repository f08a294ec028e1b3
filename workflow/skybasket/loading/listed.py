"""What a catalog or a taxonomy says of the items, in one form."""

from __future__ import annotations

from typing import NamedTuple

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.catalog import stage_catalog
from skybasket.loading.inputs import Inputs
from skybasket.loading.raw import copy_raw
from skybasket.loading.staging import Staged
from skybasket.store import categories, datasets
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


class Listed(NamedTuple):
    table: str | None  # Of each `item`'s `name` at each `level`, with a label as level 0.
    levels: list[str]  # The dataset's, once this load is done. A taxonomy's are numbers.
    is_news: bool  # It differs from what the dataset that it continues has stored.
    notes: list[str]


def stage_listed(session: Session, inputs: Inputs, staged: Staged, continued: Dataset | None) -> Listed:
    levels = continued.levels if continued and continued.levels else inputs.levels
    key = "lower(id)" if inputs.options.merge_case else "id"
    sold = f"SELECT DISTINCT item::VARCHAR AS id FROM {staged.table}"
    sold += f" UNION {datasets.ids_of(session, continued, 'item')}" if continued else ""
    stored = categories.sources_of(session, continued).listed if continued else None
    tables = {}
    if catalog := inputs.catalog:
        raw = copy_raw(session, catalog.sources, catalog.layouts, stored={"item": sold})
        tables[catalog.sources[0].name], rejects = stage_catalog(session, raw, inputs.options)
        staged.rejects.append(rejects)
    if taxonomy := inputs.taxonomy:
        levels = [str(level) for level in range(1, max(taxonomy.depth, len(levels)) + 1)]
        listed = taxonomy.listed(session, len(levels))
        tables[taxonomy.file.name] = f"(SELECT {key} AS item, level, name FROM (SELECT *, item AS id FROM {listed}))"
        _check_parents(session, sold, f"FROM {session.held(arrays.batch(name=arrays.texts([*taxonomy.categories])))}")
    elif continued and continued.has_taxonomy:
        _check_parents(session, sold, f"SELECT name FROM ({stored}) WHERE level > 0")

    notes = []
    for name, table in tables.items():
        items, missing, example = session.row(
            f"SELECT count(*), count(*) FILTER (is_missing), min(id) FILTER (is_missing) "
            f"FROM (SELECT id, {key} NOT IN (SELECT item FROM {table}) AS is_missing FROM ({sold}))"
        )
        if items and missing == items and not continued:
            if (theirs := session.value(f"SELECT min(item) FROM {table}")) is None:
                raise InputError(f"{name} lists no items.")
            fix = " If its ids are in another column, name that with --catalog-item." * bool(catalog)
            raise InputError(
                f"{name} has none of the items: they have ids such as {example!r}, and it has {theirs!r}.{fix}"
            )
        if missing and not levels:
            notes.append(f"{name} lacks {counted(missing, 'item')}, such as {example!r}.")
    if not tables:
        return Listed(None, levels, False, notes)
    table = f"({' UNION ALL '.join(f'FROM {one}' for one in tables.values())})"
    is_news = bool(stored and session.rows(f"(FROM {table} EXCEPT {stored}) LIMIT 1"))
    return Listed(table, levels, is_news, notes)


def _check_parents(session: Session, sold: str, parents: str) -> None:
    if both := session.value(f"SELECT min(id) FROM ({sold}) WHERE id IN ({parents})"):
        raise InputError(f"{both!r} is a parent in the taxonomy, and also an item of the lines. Give one another id.")
