"""Decides which of a source's columns to read, and as what."""

from __future__ import annotations

import re
import zlib
from dataclasses import dataclass, field

from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.loading import context, earning, syntax
from skybasket.loading.chooser import Chooser, is_expression, named, named_once, no_column
from skybasket.loading.earning import MOST_UNKNOWN, Earning
from skybasket.loading.expressions import Expression
from skybasket.loading.names import LIST_NAMES, NAMES, PROFIT_NAMES, hints_at, may_be_money, plain_names, usual
from skybasket.loading.sources.base import Source, Want
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset

NUMBER_ROLES = ("quantity", "price", "utility", "cost")
MOST_HINTS = {
    "day": 1,
    "clock": 1,
    "quantity": 1,
    "customer": 1,
    "currency": 1,
    "cost": 1,
    "money": MOST_UNKNOWN,
}  # Of any other kind, 4.


@dataclass
class Layout:
    """The columns to read from one source. Each has a staged name: its role, what it keeps, `other_N`, `number_N`
    or `hint_N`."""

    roles: dict[str, int]
    earning: Earning | None = None
    key: list[Expression] = field(default_factory=list)  # Makes the transaction's id, if no one column does.
    where: Expression | None = None
    groups: dict[str, Expression] = field(default_factory=dict)
    utility: Expression | None = None
    mentioned: dict[str, int] = field(default_factory=dict)  # By their spelling in the expressions, in lower case.
    hints: dict[str, tuple[str, int]] = field(default_factory=dict)  # For the checks: their kinds and positions.
    label_as_item: bool = False  # Where a row has no item.
    kept: dict[str, int] = field(default_factory=dict)  # `time`, `clock`, `customer` and `level_N`, from 1.
    time: Expression | None = None  # If no one column is.

    @property
    def expressions(self) -> list[Expression]:
        return [one for one in (*self.key, self.where, *self.groups.values(), self.utility, self.time) if one]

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
        wants |= {name: Want(at, "number", optional=True) for name, (_, at) in self.hints.items()}
        return wants | {name: Want(at, "any", optional=True) for name, at in self.kept.items()}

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
    if options.split and not options.item:
        chooser.tiers["item"].insert(0, plain_names(LIST_NAMES) - {"basket"})
        chooser.tiers["item"].append({"basket"})
    return chooser


def line_layout(source: Source, chooser: Chooser, options: ReadOptions, before: Dataset | None) -> Layout:
    """`before` is the dataset that these lines continue."""
    key, layout = options.transaction or source.key_columns, Layout({})
    is_shopify = bool(named(source, "name")) and bool(named(source, "lineitem quantity"))
    if "transaction" in source.roles:
        layout.roles["transaction"] = source.roles["transaction"]
    elif len(key) > 1 or (key and is_expression(source, key[0])):
        if len(set(map(plain, key))) < len(key):
            raise InputError("--transaction names the same column twice.")
        layout.key = [_column_or_expression(source, "--transaction", text) for text in key]
    else:
        by_name = is_shopify and not key
        layout.roles["transaction"] = named(source, "name")[0] if by_name else chooser.choose(source, "transaction")
    money = layout.earning = earning.choose(source, chooser, options)
    item = source.roles["item"] if "item" in source.roles else chooser.choose(source, "item")
    layout.roles |= {"item": item, **money.roles}
    if layout.roles.get("transaction") == layout.roles["item"]:
        raise InputError("--transaction and --item name the same column.")
    in_catalog = options.label and options.catalog is not None and not named(source, options.label)
    if not (in_catalog or options.split or source.shape == "matrix"):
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
    grouped = [at for group in layout.groups.values() for at in named(source, syntax.column(group.tree) or "")]
    layout.kept, layout.time = context.choose(source, options, before, layout.roles, grouped)
    for name in (name for expression in layout.expressions for name in syntax.names(expression.tree)):
        if (at := named_once(source, name)) is not None:
            layout.mentioned[name.lower()] = at
    if source.shape == "lines":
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
        if kind == "money":
            names = (name for one in (*layout.key, *layout.groups.values()) for name in syntax.names(one.tree))
            known = {*layout.kept.values(), *(at for name in names for at in named(source, name))}
            return [at for at, name in enumerate(source.columns) if may_be_money(name) and at not in known]
        found = [at for at, name in enumerate(source.columns) if hints_at(kind, name)]
        if kind == "day" and not found:
            return [at for at in source.dates if not hints_at("other day", source.columns[at])]
        return found

    money = layout.earning
    assert money
    kinds = ["day", "clock", "place", *["currency"] * (money.kind != "count"), *["money"] * money.is_implied]
    # Each hint costs reading time. Days show nearly any restart, but a key may then still lack an unnamed place.
    if not find("day") or (layout.key and not find("place")):
        kinds.append("customer")
    if "price" in layout.roles:
        kinds += ["discount"] if is_shopify else ["discount", "total", "price"]  # Its totals are the orders'.
    elif "utility" in layout.roles and not options.utility:
        kinds += ["quantity", "total", "price"] * (money.kind == "profit")
    if money.kind == "revenue" and not layout.utility:
        kinds += ["cost"] if "quantity" in layout.roles else ["quantity", "cost"]
    taken = set(layout.roles.values())
    for kind in kinds:
        for at in [at for at in find(kind) if at not in taken][: MOST_HINTS.get(kind, 4)]:
            taken.add(at)
            # Named after the header, so that several sources agree, unless it is read anyway.
            own, kept = zlib.crc32(usual(source.columns[at]).encode(errors="replace")), kind.replace("day", "time")
            layout.hints[kept if layout.kept.get(kept) == at else f"hint_{own}"] = (kind, at)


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
