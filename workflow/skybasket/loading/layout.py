"""Decides which of a source's columns to read, and as what."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, field

from skybasket.common.errors import InputError
from skybasket.loading import earning, syntax
from skybasket.loading.chooser import Chooser, is_expression, named, no_column
from skybasket.loading.earning import Earning
from skybasket.loading.expressions import Expression
from skybasket.loading.names import NAMES, PROFIT_NAMES, hints_at, plain, usual
from skybasket.loading.sources.base import Source, Want
from skybasket.spec.options import ReadOptions

NUMBER_ROLES = ("quantity", "price", "utility", "cost")
MOST_HINTS = {"day": 1, "clock": 1, "quantity": 1, "customer": 1, "currency": 1, "cost": 1}  # Of any other kind, 4.


@dataclass
class Layout:
    """The columns to read from one source. Each has a staged name: its role, `other_N`, `number_N` or `hint_N`."""

    roles: dict[str, int]
    earning: Earning | None = None
    key: list[Expression] = field(default_factory=list)  # Makes the transaction's id, if no one column does.
    where: Expression | None = None
    groups: dict[str, Expression] = field(default_factory=dict)
    utility: Expression | None = None
    mentioned: dict[str, int] = field(default_factory=dict)  # By their spelling in the expressions, in lower case.
    hints: dict[str, tuple[str, int]] = field(default_factory=dict)  # For the checks: their kinds and positions.
    label_as_item: bool = False  # Where a row has no item.

    @property
    def expressions(self) -> list[Expression]:
        return [one for one in (*self.key, self.where, *self.groups.values(), self.utility) if one]

    def wants(self) -> dict[str, Want]:
        wants = {
            role: Want(at, "number" if role in NUMBER_ROLES else "text", role == "label", role == "utility")
            for role, at in self.roles.items()
        }
        numbers = {name for expression in self.expressions for name in expression.possible_numbers()}
        for name, at in self.mentioned.items():
            if self.as_number(name) not in self.roles:
                wants[self.as_it_is(name)] = Want(at, "other")
                wants |= {self.as_number(name): Want(at, "number")} if name in numbers else {}
        return wants | {name: Want(at, "number", optional=True) for name, (_, at) in self.hints.items()}

    def as_it_is(self, name: str) -> str:
        return f"other_{list(self.mentioned).index(name)}"

    def as_number(self, name: str) -> str:
        roles = (role for role in NUMBER_ROLES if self.roles.get(role) == self.mentioned[name])
        return next(roles, f"number_{list(self.mentioned).index(name)}")


def line_chooser(options: ReadOptions) -> Chooser:
    earning.check_options(options)
    key = options.transaction
    given = {role: getattr(options, role, None) for role in NAMES} | {"transaction": key[0] if len(key) == 1 else None}
    chooser = Chooser(NAMES, given, {"revenue": "--utility"})
    for role, texts in {"transaction": key, "utility": (options.utility.strip(),) if options.utility else ()}.items():
        chooser.expect(role, [text for text in texts if len(texts) > 1 or not re.fullmatch(r"[\w ]*", text)])
    return chooser


def line_layout(source: Source, chooser: Chooser, options: ReadOptions) -> Layout:
    key, layout = options.transaction, Layout({})
    is_shopify = bool(named(source, "name")) and bool(named(source, "lineitem quantity"))
    if len(key) > 1 or (key and is_expression(source, key[0])):
        if len(set(map(plain, key))) < len(key):
            raise InputError("--transaction names the same column twice.")
        layout.key = [_column_or_expression(source, "--transaction", text) for text in key]
    else:
        by_name = is_shopify and not key
        layout.roles["transaction"] = named(source, "name")[0] if by_name else chooser.choose(source, "transaction")
    money = layout.earning = earning.choose(source, chooser, options)
    layout.roles |= {"item": chooser.choose(source, "item"), **money.roles}
    if layout.roles.get("transaction") == layout.roles["item"]:
        raise InputError("--transaction and --item name the same column.")
    _add_label(source, chooser, layout)
    layout.label_as_item = is_shopify and "label" in layout.roles and not options.item  # SKUs are optional.

    if where := options.where:
        layout.where = Expression("--where", where)
    for group in options.group:
        name, expression = _group(source, group)
        if name in layout.groups:
            raise InputError("--group names the same column twice.")
        layout.groups[name] = expression
    if money.expression and not money.roles:
        layout.utility = Expression("--utility", money.expression, gives_number=True)
    for name in (name for expression in layout.expressions for name in syntax.names(expression.tree)):
        if len(found := named(source, name)) > 1:
            raise InputError(f"{source.name} has {len(found)} columns named {name!r}. Rename one of them.")
        layout.mentioned |= {name.lower(): at for at in found}
    if not source.is_numbered:
        _add_hints(source, chooser, layout, options, is_shopify)
    return layout


def _column_or_expression(source: Source, option: str, text: str) -> Expression:
    if is_expression(source, text):
        return Expression(option, text)
    if not (found := named(source, text)):
        raise no_column(source, text, option)
    return Expression(option, syntax.as_column(source.columns[found[0]]))


def _group(source: Source, text: str) -> tuple[str, Expression]:
    if not named(source, text) and (aliased := re.fullmatch(r"(?is)(.+)\s+AS\s+(\w+)", text)):
        return aliased[2], Expression("--group", aliased[1])
    name = text if is_expression(source, text) or not named(source, text) else source.columns[named(source, text)[0]]
    return name, _column_or_expression(source, "--group", text)


def _add_label(source: Source, chooser: Chooser, layout: Layout) -> None:
    if chooser.given.get("label"):
        layout.roles["label"] = chooser.choose(source, "label")
    elif labels := chooser.candidates(source, "label", layout.roles.values()):
        layout.roles["label"] = labels[0]


def _add_hints(source: Source, chooser: Chooser, layout: Layout, options: ReadOptions, is_shopify: bool) -> None:
    def find(kind: str) -> list[int]:
        found = [at for at, name in enumerate(source.columns) if hints_at(kind, name)]
        if kind == "day" and not found:
            return [at for at in source.dates if not hints_at("other day", source.columns[at])]
        return found

    kinds = ["day", "clock", "place", *["currency"] * (not options.count)]
    # Each hint costs reading time. Days show nearly any restart, but a key may then still lack an unnamed place.
    if not find("day") or (layout.key and not find("place")):
        kinds.append("customer")
    if "price" in layout.roles:
        kinds += ["discount"] if is_shopify else ["discount", "total", "price"]  # Its totals are the orders'.
    elif "utility" in layout.roles and not options.utility:
        is_profit = layout.earning and layout.earning.kind == "profit"
        kinds += ["quantity", "total", "price"] * bool(is_profit)
    if layout.earning and layout.earning.kind == "revenue" and not layout.utility:
        kinds += ["cost"] if "quantity" in layout.roles else ["quantity", "cost"]
    taken = set(layout.roles.values())
    for kind in kinds:
        for at in [at for at in find(kind) if at not in taken][: MOST_HINTS.get(kind, 4)]:
            taken.add(at)
            # Named after the header, so that several sources agree.
            layout.hints[f"hint_{zlib.crc32(usual(source.columns[at]).encode(errors='replace'))}"] = (kind, at)


def profit_chooser(options: ReadOptions) -> Chooser:
    given = {"item": options.profit_item, "utility": options.profit_column}
    chooser = Chooser(PROFIT_NAMES, given, {"item": "--profit-item", "utility": "--profit-column"})
    if (item := options.item) and not given["item"]:
        chooser.tiers["item"].insert(0, {plain(item)})
    return chooser


def profit_layout(source: Source, chooser: Chooser) -> Layout:
    layout = Layout({role: chooser.choose(source, role) for role in ("item", "utility")})
    _add_label(source, chooser, layout)
    return layout
