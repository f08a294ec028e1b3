"""Chooses what a line earns, and says it in words."""

from dataclasses import dataclass, replace

from skybasket.common.errors import InputError
from skybasket.common.wording import flag, plain
from skybasket.loading.columns import exports
from skybasket.loading.columns.chooser import Chooser, is_empty, is_expression
from skybasket.loading.expressions import syntax
from skybasket.loading.names import LONE_AMOUNTS, NAMES, WITH_A_QUANTITY, hints_at, kind_of_money, plain_names, usual
from skybasket.loading.questions import EARNING, Doubt, Offer, Question
from skybasket.loading.sources.base import Source
from skybasket.spec.options import ReadOptions
from skybasket.store.provenance import MoneyKind

MONEY_OPTIONS = ("utility", "count", "quantity", "price", "profits", "cost")
MONEY_ROLES = ("utility", "quantity", "price", "revenue")
MOST_UNKNOWN = 60
CONTRADICTIONS = {
    "utility": ("count", "quantity", "price", "profits", "cost"),
    "count": ("quantity", "price", "profits", "cost"),
    "profits": ("price", "cost"),
}


@dataclass(frozen=True)
class Earning:
    """Utility is the product of the `roles`, unless there is an `expression`. With neither, it is a count."""

    kind: MoneyKind
    formula: str  # In words.
    roles: dict[str, int]
    expression: str | None = None  # Over the source's columns, or over the roles if there are any.
    discount: str | None = None  # An expression to take off the line,
    order_discount: str | None = None  # and one to share among the lines of its order.
    is_implied: bool = False  # A count, for want of anything else.
    is_for_one_unit: bool = False  # A price, for want of a quantity.
    is_known: bool = False  # The export's documentation says what the columns mean, so nothing needs checking.


COUNT = Earning("count", "1 for each item in a transaction", {})


def money_options(options: ReadOptions) -> list[str]:
    given = options.given()
    return [name for name in MONEY_OPTIONS if name in given]


def check_options(options: ReadOptions) -> None:
    """An expression for --utility may stand beside the options that name its columns."""
    if options.count and options.order_discount:
        raise InputError("--count and --order-discount contradict each other: a count has no money to take it off.")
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


def choose(source: Source, chooser: Chooser, options: ReadOptions) -> Earning | None:
    """None if the header has money, but does not say which."""
    given, export = money_options(options), exports.export_with(source.columns)
    if "count" in given or (export and export.split and not given):
        return COUNT
    if (options.split or source.shape in ("baskets", "matrix")) and (given or options.order_discount):
        what = "--split" if options.split else f"--shape {source.shape}"
        option = flag(given[0] if given else "order_discount")
        raise InputError(f"{option} does not go with {what}, where a line has no such column. Use --count.")
    if source.shape == "matrix":
        return Earning("as given", "the item's cell, or 1 where that is true", {"utility": source.roles["utility"]})
    if source.shape == "baskets" or not (given or options.order_discount or _has_money(source, chooser)):
        return replace(COUNT, is_implied=True)
    if options.split:
        raise InputError(f"--split needs --count: the money in {source.name} is a whole list's, not an item's.")

    if (text := options.utility) and is_expression(source, text):
        earning: Earning | None = Earning(kind_of_money(*syntax.names_in(text)), " ".join(text.split()), {}, text)
    elif export and set(given) <= {"cost"}:
        earning = _of_export(source, chooser, export, has_cost=bool(given))
    elif given:
        earning = _of_roles(source, chooser, _roles_given(source, chooser, given))
    else:
        earning = _by_names(source, chooser)
    if earning and (text := options.order_discount):
        formula = f"{earning.formula}, less a share of {' '.join(text.split())}"
        return replace(earning, formula=formula, order_discount=text)
    return earning


def _has_money(source: Source, chooser: Chooser) -> bool:
    """By the names of its columns. A check looks at the values of the others, unless they are too many."""
    is_named = any(chooser.candidates(source, role) for role in MONEY_ROLES) or bool(_lone_amounts(source))
    hints = (hints_at(kind, name) for kind in ("total", "price", "quantity") for name in source.columns)
    return is_named or any(hints) or len(source.columns) > MOST_UNKNOWN


def _lone_amounts(source: Source) -> list[int]:
    return [at for at, name in enumerate(source.columns) if usual(name) in plain_names(LONE_AMOUNTS)]


def _of_roles(source: Source, chooser: Chooser, wanted: list[str]) -> Earning | None:
    if not all(chooser.given.get(role) or chooser.candidates(source, role) for role in wanted):
        return None
    roles = {role.replace("revenue", "utility"): chooser.choose(source, role) for role in wanted}
    names = {role: source.columns[at] for role, at in roles.items()}
    if "cost" in roles:
        formula = "quantity * (price - cost)" if "price" in roles else "utility - quantity * cost"
        words = "{quantity} x ({price} - {cost})" if "price" in roles else "{utility} - {quantity} x {cost}"
        return Earning("profit", words.format(**names), roles, formula)
    kind = kind_of_money(*(name for role, name in names.items() if role != "quantity"))
    return Earning("revenue" if "price" in roles and kind != "profit" else kind, " x ".join(names.values()), roles)


def _of_export(source: Source, chooser: Chooser, export: exports.Export, has_cost: bool) -> Earning | None:
    wanted = ["quantity", "price"] if "price" in export.columns else ["revenue"]
    if has_cost:
        wanted = [*dict.fromkeys([*wanted, "quantity", "cost"])]
    if not (earning := _of_roles(source, chooser, wanted)):
        return None
    discount = exports.amount_of(export.discount, source.columns)
    order_discount = exports.amount_of(export.order_discount, source.columns)
    formula = f"{earning.formula}, less {export.taken_off}" if discount or order_discount else earning.formula
    return replace(earning, formula=formula, discount=discount, order_discount=order_discount, is_known=True)


def _roles_given(source: Source, chooser: Chooser, given: list[str]) -> list[str]:
    if "profits" in given:
        return ["quantity"]
    if "utility" in given:
        return ["utility"]
    if "cost" not in given:
        return ["quantity", "price"]
    prices, revenues = _found(source, chooser, "price"), _found(source, chooser, "revenue")
    has_price = (
        "price" in given or _usual(prices, "price") or not revenues or (prices and not _usual(revenues, "revenue"))
    )
    return ["quantity", "price", "cost"] if has_price else ["revenue", "quantity", "cost"]


def _found(source: Source, chooser: Chooser, role: str) -> list[str]:
    return [source.columns[at] for at in chooser.candidates(source, role) if not is_empty(source, at)]


def _usual(names: list[str], role: str) -> list[str]:
    """Without the rarer names."""
    return [name for name in names if {plain(name), usual(name)} & plain_names(", ".join(NAMES[role]))]


def _by_names(source: Source, chooser: Chooser) -> Earning | None:
    """A profit, or else quantity x price, or else a revenue. The usual names go before the rarer ones."""
    found = {role: _found(source, chooser, role) for role in MONEY_ROLES}
    for names in ({role: _usual(found[role], role) for role in found}, found):
        is_priced = names["quantity"] and names["price"]
        if names["utility"] and is_priced:
            raise _two_ways(source, names["utility"][0], names["quantity"][0], names["price"][0])
        if names["utility"] or is_priced or names["revenue"]:
            wanted = ["utility"] if names["utility"] else ["quantity", "price"] if is_priced else ["revenue"]
            return _of_roles(source, chooser, wanted)
    amounts = [at for at, name in enumerate(source.columns) if usual(name) in plain_names(WITH_A_QUANTITY)]
    if found["quantity"] and len(amounts) == 1 and not any(hints_at("price", name) for name in source.columns):
        return Earning("revenue", source.columns[amounts[0]], {"utility": amounts[0]})
    prices = chooser.candidates(source, "price") + _lone_amounts(source)
    has_more = any(hints_at(kind, name) for kind in ("quantity", "total") for name in source.columns)
    if len(prices) != 1 or has_more or len(source.columns) > MOST_UNKNOWN:
        return None
    return Earning("revenue", source.columns[prices[0]], {"utility": prices[0]}, is_for_one_unit=True)


def _two_ways(source: Source, utility: str, quantity: str, price: str) -> Question:
    units, each, own = map(syntax.as_column, (quantity, price, utility))
    offers = [
        Offer({"utility": utility}, "if that is what the whole line earns", is_guess=True),
        Offer({"price": price}, "for revenue", is_guess=True),
        Offer({"utility": f"{units} * {own}"}, f"if {utility} is for one unit"),
    ]
    if plain(utility) == "margin":
        offers.append(Offer({"utility": f"{units} * {each} * {own}"}, f"if {utility} is a rate, such as 0.25"))
    cause = (
        f"In {source.name} the utility could be {utility!r}, or {quantity!r} times {price!r}. "
        f"Choose with --utility {utility!r} or with --price {price!r}."
    )
    return Question(Doubt(EARNING, cause, offers))
