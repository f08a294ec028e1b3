"""Decides which column plays which role. Case, spaces, underscores and hyphens do not matter."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skybasket.errors import InputError, near_matches
from skybasket.options import ReadOptions, as_list
from skybasket.sources.base import Source, Want

NUMBER_ROLES = ("quantity", "price", "utility")
# For each role, the usual names, then those that count only when no usual name is there.
NAMES = {
    "transaction": (
        "transaction, transaction id, tid, order id, invoice no, basket id",
        "order, order no, order number, invoice, invoice id, invoice number, basket, receipt, receipt id, receipt no",
    ),
    "item": (
        "item, item id, product id, sku, stock code",
        "item code, item no, product code, product no, product",
    ),
    "quantity": ("quantity, qty", "units"),
    "price": ("price, unit price", "price each, item price"),
    "utility": ("utility, profit, margin", ""),
    "label": ("label", "description, product name, item name"),
}
PROFIT_NAMES = {
    "item": NAMES["item"],
    "utility": ("utility, profit, margin", "unit profit, profit per unit, unit utility, price, unit price, value"),
}


def plain(name: str) -> str:
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def _usual(name: str) -> str:
    """A header as it compares with the usual names: `Order #` is `order no`, and `Price (EUR)` is `price`."""
    return plain(re.sub(r"[(\[]\s*([A-Z]{3}|[$€£¥])\s*[)\]]\s*$", "", name).replace("#", "no"))


def _plain_names(names: str) -> set[str]:
    return {plain(name) for name in names.split(",") if name}


@dataclass
class Layout:
    """The columns to read from one source."""

    roles: dict[str, int] = field(default_factory=dict)
    mentioned: dict[str, int] = field(default_factory=dict)  # By their spelling in --where and --group.

    def wants(self) -> dict[str, Want]:
        """By staged column. An expression that mentions a number role's column sees the parsed number."""
        wants = {role: Want(at, "number" if role in NUMBER_ROLES else "text") for role, at in self.roles.items()}
        return wants | {
            f"other_{index}": Want(at, "other")
            for index, (name, at) in enumerate(self.mentioned.items())
            if not self.number_role(name)
        }

    def number_role(self, name: str) -> str | None:
        return next((role for role in NUMBER_ROLES if self.roles.get(role) == self.mentioned[name]), None)


class Chooser:
    """Finds columns by the names given for them, or else by their usual names."""

    def __init__(
        self, usual: Mapping[str, tuple[str, str]], given: Mapping[str, str | None], flags: Mapping[str, str]
    ) -> None:
        self.given, self.flags = given, flags
        self.tiers = {
            role: [{plain(name)}] if (name := given.get(role)) else [_plain_names(tier) for tier in tiers]
            for role, tiers in usual.items()
        }

    def score(self, cells: Sequence[str]) -> int:
        names = {form(cell) for cell in cells if len(cell) < 300 for form in (plain, _usual)}
        return sum(any(tier & names for tier in tiers) for role, tiers in self.tiers.items() if role != "label")

    def candidates(self, source: Source, role: str) -> list[int]:
        if name := self.given.get(role):
            return named(source, name)
        taken = {at for other in self.given.values() if other for at in named(source, other)}
        found = (
            [at for at, name in enumerate(source.columns) if tier & {plain(name), _usual(name)}]
            for tier in self.tiers[role]
        )
        return next((free for matches in found if (free := [at for at in matches if at not in taken])), [])

    def choose(self, source: Source, role: str) -> int:
        found, flag = self.candidates(source, role), self.flags.get(role, f"--{role}")
        if len(found) == 1:
            return found[0]
        if found:
            names = [source.columns[at] for at in found]
            fix = "Rename one of them" if len(set(names)) == 1 else f"Choose one with {flag}"
            raise InputError(
                f"{source.name} has {len(found)} columns that could be the {role}: {_listed(names)}. {fix}."
            )
        if name := self.given.get(role):
            raise InputError(
                f"{source.name} has no column {name!r} for {flag}.{near_matches(name, source.columns)} "
                f"{_columns(source)}"
            )
        raise InputError(
            f"{source.name} has no column that is clearly the {role}. Name it with {flag}. {_columns(source)}"
        )


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names[:40]) + (", ..." if len(names) > 40 else "")


def _columns(source: Source) -> str:
    return f"Its columns are {_listed(source.columns) or 'missing'}."


def named(source: Source, name: str) -> list[int]:
    """The columns with exactly this name, or else with this name however it is spelled."""
    for same in (str.strip, plain):
        if found := [at for at, column in enumerate(source.columns) if same(column) == same(name) != ""]:
            return found
    return []


def line_chooser(options: ReadOptions) -> Chooser:
    given = {role: options.get(role) for role in NAMES}
    ways = [f"--{name}" for name in ("utility", "price", "profits") if options.get(name) is not None]
    if len(ways) > 1 or (given["utility"] and given["quantity"]):
        raise InputError(
            f"{' and '.join([*ways, '--quantity'][:2])} contradict each other. A line's utility is --utility, "
            "or --quantity times --price, or --quantity times --profits."
        )
    return Chooser(NAMES, given, {})  # type: ignore[arg-type]


def line_layout(source: Source, chooser: Chooser, options: ReadOptions) -> Layout:
    roles = ["transaction", "item", *_number_roles(source, chooser, options)]
    layout = Layout({role: chooser.choose(source, role) for role in roles})
    if layout.roles["transaction"] == layout.roles["item"]:
        raise InputError("--transaction and --item name the same column.")
    labels = chooser.candidates(source, "label")
    if options.get("label") or labels:
        layout.roles["label"] = chooser.choose(source, "label") if options.get("label") else labels[0]

    groups = as_list(options.get("group"))
    expressions = [options.get("where") or "", *(group for group in groups if not named(source, group))]
    tokens = re.findall(r"""'(?:[^']|'')*'|"((?:[^"]|"")+)"|([^\W\d]\w*)""", "\n".join(expressions))
    for name in [*groups, *(quoted.replace('""', '"') or word for quoted, word in tokens)]:
        if (found := named(source, name)) and name.lower() not in map(str.lower, layout.mentioned):
            if len(found) > 1:
                raise InputError(f"{source.name} has {len(found)} columns named {name!r}. Rename one of them.")
            layout.mentioned[name] = found[0]
    return layout


def _number_roles(source: Source, chooser: Chooser, options: ReadOptions) -> list[str]:
    if options.get("profits") is not None:
        return ["quantity"]
    if options.get("utility"):
        return ["utility"]
    if options.get("price") or options.get("quantity"):
        return ["quantity", "price"]
    utility, quantity, price = (chooser.candidates(source, role) for role in ("utility", "quantity", "price"))
    if utility and quantity and price:
        own, count, each = (repr(source.columns[found[0]]) for found in (utility, quantity, price))
        raise InputError(
            f"In {source.name} the utility could be {own}, or {count} times {each}. "
            f"Choose with --utility {own} or with --price {each}."
        )
    if utility or (quantity and price):
        return ["utility"] if utility else ["quantity", "price"]
    chooser.choose(source, "transaction")
    raise InputError(
        f"{source.name} has no column that is clearly the utility. Give --utility, or --quantity with --price or "
        f"--profits. {_columns(source)}"
    )


def profit_chooser(options: ReadOptions) -> Chooser:
    given = {"item": options.get("profit_item"), "utility": options.get("profit_column")}
    chooser = Chooser(PROFIT_NAMES, given, {"item": "--profit-item", "utility": "--profit-column"})
    if (item := options.get("item")) and not given["item"]:
        chooser.tiers["item"].insert(0, {plain(item)})
    return chooser


def profit_layout(source: Source, chooser: Chooser) -> Layout:
    return Layout({role: chooser.choose(source, role) for role in PROFIT_NAMES})
