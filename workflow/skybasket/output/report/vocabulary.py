"""The report's words: one for each thing, and none that needs the manual."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from skybasket.common.wording import one_line
from skybasket.spec.columns import BUNDLES, KINDS, PATTERNS, RULES, Format
from skybasket.store.datasets import FRAME
from skybasket.store.provenance import AND_ALSO
from skybasket.store.runs import RunRow


class Money(NamedTuple):
    """What a run's utility is."""

    noun: str
    amount: str  # Around a figure.
    meaning: str  # Around the formula.


MONEY = {
    "revenue": Money("revenue", "{} in revenue", "Amounts are revenue, from {}. No cost is taken off."),
    "profit": Money("profit", "{} in profit", "Amounts are profit, from {}."),
    "count": Money("items sold", "{} items sold", "There are no prices: each item counts once in each of its orders."),
}
VALUE = Money("value", "{} in value", "Amounts are from {}, which may be revenue, profit or something else.")


def money_of(run: RunRow) -> Money:
    meanings = [one.partition(": ") for one in ((run["details"] or {}).get("utility_meaning") or "").split(AND_ALSO)]
    kinds, formulas = {kind for kind, _, _ in meanings}, AND_ALSO.join(formula for _, _, formula in meanings)
    money = MONEY.get(kinds.pop(), VALUE) if len(kinds) == 1 else VALUE
    return money._replace(meaning=money.meaning.format(formulas or "the data as it was loaded"))


class Figure(NamedTuple):
    """A field of a result. With a title it is a column, and otherwise it appears only in a row's evidence."""

    name: str
    format: Format
    title: str = ""
    meaning: str = ""


class Vocabulary(NamedTuple):
    title: str
    figures: tuple[Figure, ...]


ORDERS = Figure("support", "count", "Orders", "The orders that have all its items.")
EARNED = Figure(
    "utility", "cents", "{Money}", "What its own items come to in those orders, less any losses and returns there."
)
TREND = Figure(
    "trend", "text", "Trend", "Whether its share of the orders is rising or fading over time, by more than chance."
)
VOCABULARIES = {
    BUNDLES: Vocabulary("Bundles worth promoting", (
        ORDERS,
        Figure(
            "expected_support", "estimate", "By chance",
            "How many orders would have them all if the items were unrelated. It allows for large orders.",
        ),
        Figure("customers", "count", "Customers", "How many bought it. An order without a customer counts as one."),
        EARNED,
        Figure(
            "excess_utility", "mean", "{Money} beyond chance",
            "The part of that from the orders beyond those by chance. It ranks the bundles, and the bars show it.",
        ),
        Figure("holds", "verdict", "Held later", "Whether it beat chance again in later orders, which were set aside."),
        TREND,
        Figure("adjusted_lift", "ratio"),
        Figure("top_customer_share", "percent"),
        Figure("later_support", "count"),
        Figure("later_expected_support", "estimate"),
    )),
    PATTERNS: Vocabulary("What earns most", (
        Figure(
            "layer", "count", "Layer",
            "Layer 1 is the skyline. Each later layer is the skyline once the earlier ones are taken away.",
        ),
        ORDERS,
        EARNED._replace(meaning=f"{EARNED.meaning} The bars show it."),
        Figure("utility_per_transaction", "mean", "Per order", "That amount, divided by its orders."),
        Figure("utility_share", "percent", "Share", "That amount, as a share of all {money}, losses aside."),
        Figure(
            "lift", "ratio", "Lift",
            "How many times more orders it has than unrelated items would. Large orders alone can make it high.",
        ),
        TREND,
        Figure("all_confidence", "percent"),
    )),
    RULES: Vocabulary("What to suggest", (
        ORDERS,
        Figure(
            "confidence", "percent", "Also bought",
            "Of the orders with the items before the arrow, the share that also have the suggested item.",
        ),
        Figure("lift", "ratio", "Lift", "That share, divided by the suggested item's share of all orders."),
        Figure(
            "expected_utility", "mean", "{Money} per order",
            "What the suggested item comes to, on average, in an order with the items before the arrow.",
        ),
        Figure(
            "score", "mean", "Score",
            "The same, counting large orders and rare rules for less. It ranks the rules, and the bars show it.",
        ),
        TREND,
        Figure("antecedent_support", "count"),
    )),
}  # fmt: skip


def figures_of(run: RunRow) -> list[Figure]:
    noun = money_of(run).noun
    return [
        one._replace(title=one.title.format(Money=noun.capitalize()), meaning=one.meaning.format(money=noun))
        for one in VOCABULARIES[KINDS[run["mode"]]].figures
        if one.name != "layer" or run["parameters"].get("layers", 1) > 1
    ]


def title_of(run: RunRow) -> str:
    title = VOCABULARIES[KINDS[run["mode"]]].title
    return title if re.fullmatch(f"{FRAME}[0-9a-f]{{10}}", run["dataset"]) else f"{title} in {run['dataset']}"


# What each of a run's parameters asked for.
CRITERIA = {
    "min_utility": "{money} of at least {}",
    "top_k": "the best {}",
    "skyline": "the skyline, where no other pattern has both more orders and more {money}",
    "layers": "{} layers of it",
    "min_length": "at least {} items",
    "max_length": "at most {} items",
    "min_support": "in at least {} orders",
    "min_all_confidence": "in at least a share of {} of each item's own orders",
    "min_lift": "at least {} times as many orders as by chance",
    "min_customers": "at least {} customers, where they are known",
    "min_confidence": "also bought in at least a share of {} of the orders",
    "keep": "the best {} suggestions for the same items",
    "include": "with {}",
    "closed": "no longer pattern has the same orders",
    "maximal": "no longer pattern reaches that minimum",
    "across": "no two items of one {}",
    "holdout": "later orders set aside ({})",
    "exclude": "without {}",
    "since": "orders from {} on",
    "until": "orders up to {}",
    "last": "only the latest orders ({})",
    "only": "only orders with {}",
    "level": "items taken as their categories ({})",
    "by": "for each {} by itself",
    "per_group": "for each group by itself",
}


def criteria(run: RunRow, names: Iterable[str] = CRITERIA) -> str:
    noun, parts = money_of(run).noun, []
    for name in (name for name in names if run["parameters"].get(name)):
        value = run["parameters"][name]
        text = one_line(", ".join(value) if isinstance(value, list) else str(value))
        if name.startswith("min_") or name == "top_k":
            whole = {"min_utility": " of the total", "min_support": " of the"}.get(name, "")
            text = text + whole if text.endswith("%") else f"{Decimal(text):,}"
        parts.append(CRITERIA[name].format(text, money=noun))
    return "; ".join(parts)
