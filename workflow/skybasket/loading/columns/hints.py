"""Chooses the columns that take no role, but show which lines were sold or that a role is misread.

Each costs reading time, so only those are read that could matter.
"""

import re
import zlib
from collections.abc import Iterable

from skybasket.loading import statuses
from skybasket.loading.columns import exports
from skybasket.loading.columns.chooser import Chooser, named
from skybasket.loading.columns.earning import MOST_UNKNOWN
from skybasket.loading.columns.layout import Hint, Layout, StatusColumn
from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.names import hints_at, may_be_money, usual
from skybasket.loading.request import Request
from skybasket.loading.sources.base import Source
from skybasket.loading.status_words import OF_SOMETHING_ELSE, Kind

ONE_IS_ENOUGH = ("day", "clock", "quantity", "customer", "currency", "cost")
MOST_OF_A_KIND = 4
NO_STATUSES = ("quantity", "place", "currency", "discount", "cost", "total", "price")


def _staged(prefix: str, name: str) -> str:
    """Named after the header, so that several sources agree."""
    return f"{prefix}_{zlib.crc32(usual(name).encode(errors='replace'))}"


def _named_in(source: Source, expressions: Iterable[Expression | None]) -> set[int]:
    return {at for one in expressions if one for name in syntax.names(one.tree) for at in named(source, name)}


def hint_columns(source: Source, chooser: Chooser, layout: Layout, request: Request) -> dict[str, Hint]:
    roles = set(layout.roles.values())

    def find(kind: str) -> list[int]:
        if layout.export and kind == "returned units" and layout.earning and layout.earning.is_known:
            known = exports.column_for(source.columns, kind)
            return [] if known is None else [known]
        if kind == "money":
            used = {*layout.kept.values(), *_named_in(source, [*layout.key, *layout.groups.values()])}
            return [at for at, name in enumerate(source.columns) if may_be_money(name) and at not in used]
        found = [at for at, name in enumerate(source.columns) if at not in roles and hints_at(kind, name)]
        if kind == "quantity":
            return chooser.candidates(source, "quantity") + found
        if kind == "customer" and kind in layout.kept:
            return [layout.kept[kind]]
        if kind == "day" and not found:
            return [at for at in source.dates if not hints_at("other day", source.columns[at])]
        return found

    kinds = [
        "day",
        "clock",
        "place",
        *_kinds_for_money(layout, request, has_quantity="quantity" in layout.roles or bool(find("quantity"))),
    ]
    # Days show nearly any restart of the orders' numbers, but a key may then still lack an unnamed place.
    if "customer" in layout.kept or not find("day") or (layout.key and not find("place")):
        kinds.insert(3, "customer")
    hints, taken = {}, {*layout.roles.values(), *_named_in(source, [layout.order_discount]) - {*find("quantity")}}
    for kind in kinds:
        most = 1 if kind in ONE_IS_ENOUGH else MOST_UNKNOWN if kind == "money" else MOST_OF_A_KIND
        for at in [at for at in find(kind) if at not in taken][:most]:
            taken.add(at)
            kept = kind.replace("day", "time")
            hints[kept if layout.kept.get(kept) == at else _staged("hint", source.columns[at])] = Hint(kind, at)
    return hints


def _kinds_for_money(layout: Layout, request: Request, has_quantity: bool) -> list[str]:
    money = layout.earning
    assert money
    kinds = [] if "quantity" in layout.roles or request.options.split else ["quantity"]  # It shows the returns.
    if money.kind == "count":
        return [*kinds, "money"] if money.is_implied else kinds
    kinds.append("currency")
    if money.is_known:
        return [*kinds, "returned units"]
    if "price" in layout.roles:
        kinds += ["discount", "refund", "returned units", "total", "price"]
    elif "utility" in layout.roles and not request.chose("utility"):
        kinds += ["total", "price"] if money.kind == "profit" else ["refund", "returned units"]
        if money.is_for_one_unit or hints_at("price", money.formula) or "gross" in usual(money.formula):
            kinds.append("discount")
    elif money.kind == "profit" and not has_quantity:
        kinds.append("total")  # Then revenue shows the returns.
    if money.kind == "revenue" and not layout.utility:
        kinds.append("cost")
    return [*kinds, "money"] if money.is_for_one_unit else kinds


def status_columns(source: Source, layout: Layout, request: Request) -> dict[str, StatusColumn]:
    """Those that are named like one, that --status speaks of, or whose first rows say `cancelled` or the like."""
    taken = {*layout.roles.values(), *layout.kept.values(), *_named_in(source, layout.amounts)}
    taken |= {hint.position for hint in layout.hints.values() if hint.kind in NO_STATUSES}
    free = [at for at in range(len(source.columns)) if at not in taken]
    kinds = {at: kind for at in free if (kind := statuses.kind_of(source.columns[at]))}
    others = {at: _first_values(source, at) for at in free if at not in kinds}
    # Only if the file has no status by name can a value of --status show which column is meant.
    has_none = all(kind in (*statuses.FLAGS, *statuses.MARKS, Kind.STATE) for kind in kinds.values())
    values = {statuses.key_of(text.rpartition("=")[0]) for text in request.options.status}
    having = [at for at in others if values & set(map(statuses.key_of, others[at]))]
    if has_none and len(having) == 1 and not request.remembered.statuses:
        kinds[having[0]] = Kind.OTHER
    for at, name in ((at, source.columns[at]) for at in others):
        is_suspect = not layout.export and any(map(statuses.is_plainly_no_sale, others[at]))
        is_named = any(statuses.value_for(name, text) is not None for text in request.statuses)
        if is_named or (is_suspect and not re.search(OF_SOMETHING_ELSE, usual(name))):
            kinds[at] = Kind.OTHER
    filtered = _named_in(source, [layout.where])
    return {_staged("status", source.columns[at]): StatusColumn(kinds[at], at, at in filtered) for at in sorted(kinds)}


def _first_values(source: Source, at: int) -> set[str]:
    """Empty if they are too many for a status."""
    values = {cell for row in source.head if isinstance(cell := row[at], str)}
    return values if len(values) <= statuses.MOST_VALUES else set()
