"""Chooses what a line earns, and says it in words."""

from __future__ import annotations

from dataclasses import dataclass, replace

from skybasket.common.errors import InputError
from skybasket.common.wording import flag, plain
from skybasket.loading import syntax
from skybasket.loading.chooser import Chooser, all_columns, is_expression
from skybasket.loading.names import hints_at, kind_of_money
from skybasket.loading.questions import Offer, offered
from skybasket.loading.sources.base import Source
from skybasket.spec.options import ReadOptions

MONEY_OPTIONS = ("utility", "count", "quantity", "price", "profits", "cost")
MOST_UNKNOWN = 60
CONTRADICTIONS = {
    "utility": ("count", "quantity", "price", "profits", "cost"),
    "count": ("quantity", "price", "profits", "cost"),
    "profits": ("price", "cost"),
}


@dataclass
class Earning:
    """Utility is the product of the `roles`, unless there is an `expression`. With neither, it is a count."""

    kind: str
    formula: str
    roles: dict[str, int]
    expression: str | None = None  # Over the source's columns, or over the roles if there are any.
    is_implied: bool = False  # A count, for want of anything else.

    def __str__(self) -> str:
        return f"{self.kind}: {self.formula}"


COUNT = Earning("count", "1 for each item in a transaction", {})


def money_options(options: ReadOptions) -> list[str]:
    given = options.given()
    return [name for name in MONEY_OPTIONS if name in given]


def check_options(options: ReadOptions) -> None:
    """An expression for --utility may stand beside the options that name its columns."""
    text = options.utility
    used = set(map(plain, syntax.names_in(text))) if text and "*" in text else set()
    repeated = {name for name in ("quantity", "price", "cost") if plain(str(getattr(options, name))) in used}
    given = [name for name in money_options(options) if name not in repeated]
    for name in given:
        for other in (other for other in CONTRADICTIONS.get(name, ()) if other in given):
            raise InputError(
                f"{flag(name)} and {flag(other)} contradict each other: leave one out. A line's utility is --utility, "
                "or --count, or --quantity times --price (less any --cost), or --quantity times --profits."
            )


def choose(source: Source, chooser: Chooser, options: ReadOptions) -> Earning:
    given = money_options(options)
    if "count" in given:
        return COUNT
    if (options.split or source.shape in ("baskets", "matrix")) and given:
        what = "--split" if options.split else f"--shape {source.shape}"
        raise InputError(f"{flag(given[0])} does not go with {what}, where a line has no such column. Use --count.")
    if source.shape == "matrix":
        return Earning("as given", "the item's cell, or 1 where that is true", {"utility": source.roles["utility"]})
    if source.shape == "baskets" or not (given or _has_money(source, chooser)):
        return replace(COUNT, is_implied=True)
    if options.split:
        raise InputError(f"--split needs --count: the money in {source.name} is a whole list's, not an item's.")
    if (text := options.utility) and is_expression(source, text):
        return Earning(kind_of_money(*syntax.names_in(text)), " ".join(text.split()), {}, text)
    wanted = _roles(source, chooser, given)
    roles = {role.replace("revenue", "utility"): chooser.choose(source, role) for role in wanted}
    names = {role: source.columns[at] for role, at in roles.items()}
    if "cost" in roles:
        formula = "quantity * (price - cost)" if "price" in roles else "utility - quantity * cost"
        words = "{quantity} x ({price} - {cost})" if "price" in roles else "{utility} - {quantity} x {cost}"
        return Earning("profit", words.format(**names), roles, formula)
    kind = kind_of_money(*(name for role, name in names.items() if role != "quantity"))
    return Earning("revenue" if "price" in roles and kind != "profit" else kind, " x ".join(names.values()), roles)


def _has_money(source: Source, chooser: Chooser) -> bool:
    """By the names of its columns. A check looks at the values of the others, unless they are too many."""
    is_named = any(chooser.candidates(source, role) for role in ("utility", "quantity", "price", "revenue"))
    hints = (hints_at(kind, name) for kind in ("total", "price", "quantity") for name in source.columns)
    return is_named or any(hints) or len(source.columns) > MOST_UNKNOWN


def _roles(source: Source, chooser: Chooser, given: list[str]) -> list[str]:
    if "profits" in given:
        return ["quantity"]
    if "utility" in given:
        return ["utility"]
    utility, quantity, price, revenue = (
        [source.columns[at] for at in chooser.candidates(source, role)]
        for role in ("utility", "quantity", "price", "revenue")
    )
    if "cost" in given:
        by_line = revenue and not price and "price" not in given
        return ["revenue", "quantity", "cost"] if by_line else ["quantity", "price", "cost"]
    if given:
        return ["quantity", "price"]
    if utility and quantity and price:
        raise _two_ways(source, utility[0], quantity[0], price[0])
    if utility or revenue or (quantity and price):
        return ["utility"] if utility else ["quantity", "price"] if quantity and price else ["revenue"]
    totals, prices, units = (
        [name for name in source.columns if hints_at(kind, name)] for kind in ("total", "price", "quantity")
    )
    offers = [Offer({"quantity": unit, "price": price}, "for revenue") for unit in units[:2] for price in prices[:2]]
    offers += [Offer({"utility": name}, "if that is what the whole line earns") for name in (totals + prices)[:4]]
    raise InputError(
        f"{source.name} has no column that is clearly the utility. Give --utility, or --quantity with --price or "
        f"--profits. {all_columns(source)}\n{offered([*offers, Offer({'count': True}, 'to count items instead')])}"
    )


def _two_ways(source: Source, utility: str, quantity: str, price: str) -> InputError:
    units, each, own = map(syntax.as_column, (quantity, price, utility))
    offers = [Offer({"utility": utility}, "if that is what the whole line earns"), Offer({"price": price}, "revenue")]
    offers.append(Offer({"utility": f"{units} * {own}"}, f"if {utility} is for one unit"))
    if plain(utility) == "margin":
        offers.append(Offer({"utility": f"{units} * {each} * {own}"}, f"if {utility} is a rate, such as 0.25"))
    return InputError(
        f"In {source.name} the utility could be {utility!r}, or {quantity!r} times {price!r}. "
        f"Choose with --utility {utility!r} or with --price {price!r}.\n{offered(offers)}"
    )
