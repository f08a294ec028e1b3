"""Many exports write what belongs to an order, such as its status or currency, on only one of its lines."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skybasket.loading import statuses
from skybasket.loading.expressions import syntax
from skybasket.loading.names import hints_at, usual
from skybasket.loading.rows.raw import Raw, Rows
from skybasket.loading.status_words import Kind
from skybasket.store.session import Session

FIRST_LOOK = 10_000  # Rows. Most columns show in them that they are a line's own.
NEARLY_ALL = 0.9
NO_ACCIDENT = 3  # Orders of several lines.


class Filling(NamedTuple):
    is_once: bool
    share: float
    long_orders: int
    is_first: bool
    varies: bool


def spread_order_values(session: Session, rows: Rows) -> Rows:
    """Copy such values to the order's other lines, so that a filter, a group or a status takes the order whole."""
    if rows.raw.sources[0].shape != "lines":
        return rows
    raw = _with_ids_continued(session, rows.raw)
    wanted, order = _wanted(raw), _order(raw)
    columns = [one for one in wanted if session.rows(f"FROM {raw.table} WHERE NOT {_filled(one)} LIMIT 1")]
    if not (columns and order):
        return replace(rows, raw=raw)

    context = [name for name in ("time", "customer", *raw.hints("place")) if name in raw.types]
    sound = f"FROM {raw.table} WHERE problem IS NULL AND {' AND '.join(f'{part} IS NOT NULL' for part in order)}"
    possible = [name for name in (*columns, *context) if not re.match("line|item|product", usual(raw.title(name)))]
    once = _once_an_order(session, sound, order, possible)
    remembered = rows.inputs.request.remembered.order_columns
    heads = list(dict.fromkeys([*(name for name in once if raw.title(name) in remembered), *_heads(raw, once)]))
    if not heads:
        return replace(rows, raw=raw)

    def is_beside_head(name: str) -> bool:
        """As the day of a cancellation is, which most orders lack."""
        astray = f"{sound} AND {_filled(name)} AND NOT {_filled(heads[0])} LIMIT 1"
        return not session.rows(astray)

    spread = [name for name in columns if name in heads or (name in once and is_beside_head(name))]
    titles = [*dict.fromkeys(map(raw.title, [*heads, *spread]))]
    return replace(rows, raw=_spread(session, raw, order, spread), order_columns=titles)


def _filled(staged: str) -> str:
    return f"coalesce({staged}::VARCHAR <> '', false)"


def _order(raw: Raw) -> list[str]:
    """The staged columns that tell orders apart."""
    layout = raw.layout
    names = {name.lower() for part in layout.key for name in syntax.names(part.tree)} & layout.mentioned.keys()
    return [name for name in ("transaction", *map(layout.as_it_is, sorted(names))) if name in raw.types]


def _wanted(raw: Raw) -> list[str]:
    """The staged columns that decide about a line. An amount that a formula adds up must stay on its one line."""
    layout = raw.layout
    added = [one for one in (layout.utility, layout.discount) if one]
    summed = {(syntax.column(node) or "").lower() for one in added for node in one.numbers()}
    deciding = [layout.where, *layout.groups.values(), layout.utility]
    names = {name.lower() for one in deciding if one for name in syntax.names(one.tree)} - summed
    mentioned = [name for name, at in layout.mentioned.items() if name in names and at not in layout.roles.values()]
    staged = [form(name) for name in mentioned for form in (layout.as_it_is, layout.as_number)]
    staged += [*raw.statuses, *raw.hints("currency")]
    if layout.where or raw.statuses:  # The one line that has these may be dropped.
        staged += ["time", "clock", "customer"]
    return [name for name in dict.fromkeys(staged) if name in raw.types]


def filling_of(session: Session, rows: str, value: str, order: Sequence[str]) -> Filling:
    """How `value`, which is SQL over the rows, is spread over the lines of each order."""
    query = session.sql("load/once_an_order", value=value, rows=rows, order=", ".join(["source", *order]))
    return Filling(*session.row(query))


def _once_an_order(session: Session, rows: str, order: Sequence[str], columns: Sequence[str]) -> dict[str, Filling]:
    def filling(name: str, rows: str) -> Filling:
        return filling_of(session, rows, f"nullif({name}::VARCHAR, '')", order)

    suspects = [name for name in columns if filling(name, f"{rows} LIMIT {FIRST_LOOK}").is_once]
    return {name: found for name in suspects if (found := filling(name, rows)).is_once}


def _heads(raw: Raw, once: Mapping[str, Filling]) -> list[str]:
    """The columns that show that the file is written so. A remark might be on one line of each order by accident."""
    everywhere = {
        name: filling for name, filling in once.items() if filling.share >= NEARLY_ALL and filling.long_orders
    }
    named = [name for name in everywhere if _is_named_for_an_order(raw, name)]

    def is_head(name: str, filling: Filling) -> bool:
        if name in named:
            return filling.is_first or len(named) > 1 or filling.long_orders >= NO_ACCIDENT
        return filling.is_first and filling.varies and filling.long_orders > 1

    return [name for name, filling in everywhere.items() if is_head(name, filling)]


def _is_named_for_an_order(raw: Raw, staged: str) -> bool:
    title = raw.title(staged)
    return (
        staged in ("time", "customer")
        or statuses.kind_of(title) in (Kind.STATUS, Kind.STATE)
        or any(hints_at(kind, title) for kind in ("currency", "place", "customer", "day"))
        or bool(re.search("order|payment|billing|shipping|channel|country|region", usual(title)))
        or any(usual(title) == usual(name) for name in raw.layout.groups)
    )


def _spread(session: Session, raw: Raw, order: Sequence[str], columns: Sequence[str]) -> Raw:
    if not columns:
        return raw
    values = [
        f"CASE WHEN {_filled(name)} THEN {cell} ELSE any_value({cell}) FILTER ({_filled(name)}) OVER own END AS {cell}"
        for name in columns
        for cell in (name, f"{name}_typed")
        if cell in raw.types
    ]
    window = f"WINDOW own AS (PARTITION BY source, {', '.join(order)})"
    return raw.replaced_by(session, f"SELECT * REPLACE ({', '.join(values)}) FROM {raw.table} {window}")


def _with_ids_continued(session: Session, raw: Raw) -> Raw:
    """A report may leave out even the order's id after its first line. Then no id recurs, and the order's day, customer
    or status is missing on just the same lines. Any other line without an id stays a bad row."""
    witnesses = [name for name in raw.types if name in ("time", "customer") or name in raw.layout.statuses]
    if not (witnesses and raw.types.get("transaction") == "VARCHAR" and raw.sources[0].is_text):
        return raw
    lines = f"FROM {raw.table} WHERE problem IS NULL AND item IS NOT NULL"
    if not session.rows(f"{lines} AND transaction IS NULL LIMIT 1"):
        return raw
    agrees = " OR ".join(f"bool_and((transaction IS NOT NULL) = {_filled(name)})" for name in witnesses)
    if not session.value(f"SELECT count(transaction) = count(DISTINCT (source, transaction)) FILTER "
                         f"(transaction IS NOT NULL) AND ({agrees}) {lines}"):  # fmt: skip
        return raw
    own = "if(problem IS NULL, transaction, '')"  # The cells of a bad row may be shifted.
    above = f"coalesce(transaction, nullif(last_value({own} IGNORE NULLS) OVER in_file, ''))"
    window = "WINDOW in_file AS (PARTITION BY source ORDER BY line)"
    return raw.replaced_by(session, f"SELECT * REPLACE ({above} AS transaction) FROM {raw.table} {window}")
