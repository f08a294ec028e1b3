"""What a catalog or a taxonomy says of the items, in one form."""

from dataclasses import replace
from typing import NamedTuple

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.catalog.products import stage_catalog
from skybasket.loading.lines.record import Lines
from skybasket.loading.rows.ids import comparable
from skybasket.loading.rows.raw import copy_raw
from skybasket.store import categories, datasets
from skybasket.store.session import Session


class Listed(NamedTuple):
    lines: Lines
    table: str | None  # Of each `item`'s `name` at each `level`, with a label as level 0.
    levels: list[str]  # The dataset's, once this load is done. A taxonomy's are numbers.
    is_news: bool  # It differs from what the dataset that it continues has stored.


def add_catalog(session: Session, lines: Lines) -> Listed:
    inputs, options, continued = lines.rows.inputs, lines.request.options, lines.request.continued
    levels = continued.levels if continued and continued.levels else inputs.levels
    key = comparable("id", options.merge_case)
    sold = f"SELECT DISTINCT item::VARCHAR AS id FROM {lines.uses}"
    sold += f" UNION {datasets.ids_of(session, continued, 'item')}" if continued else ""
    stored = categories.listed(session, continued) if continued else None
    tables = {}
    if catalog := inputs.catalog:
        raw = copy_raw(session, catalog.sources, catalog.layouts, stored={"item": sold})
        tables[catalog.sources[0].name], rejects = stage_catalog(session, raw, options)
        lines = replace(lines, rejects=[*lines.rejects, rejects])
    if taxonomy := inputs.taxonomy:
        levels = [str(level) for level in range(1, max(taxonomy.depth, len(levels)) + 1)]
        listed = taxonomy.listed(session, len(levels))
        tables[taxonomy.file.name] = f"(SELECT {key} AS item, level, name FROM (SELECT *, item AS id FROM {listed}))"
        _check_parents(session, sold, f"FROM {session.held(arrays.batch(name=arrays.texts([*taxonomy.categories])))}")
    elif continued and continued.has_taxonomy:
        _check_parents(session, sold, f"SELECT name FROM ({stored}) WHERE level > 0")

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
            lines = lines.noting(f"{name} lacks {counted(missing, 'item')}, such as {example!r}.")
    if not tables:
        return Listed(lines, None, levels, False)
    table = f"({' UNION ALL '.join(f'FROM {one}' for one in tables.values())})"
    is_news = bool(stored and session.rows(f"(FROM {table} EXCEPT {stored}) LIMIT 1"))
    return Listed(lines, table, levels, is_news)


def _check_parents(session: Session, sold: str, parents: str) -> None:
    if both := session.value(f"SELECT min(id) FROM ({sold}) WHERE id IN ({parents})"):
        raise InputError(f"{both!r} is a parent in the taxonomy, and also an item of the lines. Give one another id.")
