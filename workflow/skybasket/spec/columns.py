"""Every column of a run's result, described once. `show`, `export`, `publish` and notebooks follow from these."""

import functools
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from typing import Any, Literal

Storage = Literal["integer", "bigint", "decimal", "double", "boolean", "text", "name", "time", "list"]
Format = Literal[
    "count", "money", "cents", "mark", "verdict", "percent", "mean", "estimate", "ratio", "text", "name", "bundle",
    "aside",
]  # fmt: skip


@dataclass(frozen=True)
class Column:
    """What a field holds, and how it is shown."""

    name: str
    type: Storage
    meaning: str
    format: Format | None = None  # Without one, it is for programs: exported and published, but not shown.
    title: str = ""
    short: str | None = None  # Its title in a terminal. Without one, there is no room for it there.
    sort: str | None = None  # What --sort calls it.
    ids: str | None = None  # For a name, a bundle or an aside: the column with the labels' ids.


def column(type: Storage, meaning: str, *shown: Any, **more: Any) -> Any:
    """A field of a record."""
    return field(metadata={"column": Column("", type, meaning, *shown, **more)})


@functools.cache
def columns_of(record: type) -> list[Column]:
    return [replace(one.metadata["column"], name=one.name) for one in fields(record)]


@dataclass(frozen=True)
class Pattern:
    """Items, and what they earn together."""

    run_id: int = column("integer", "Its run")
    pattern_id: int = column("bigint", "Unique in its run")
    items: list[str] = column("list", "The ids, sorted by code point")
    labels: list[str] = column("list", "The items' labels, or else their ids", "bundle", "Items", "items", ids="items")
    length: int = column("integer", "Its number of items", "count", "Length", sort="length")
    utility: Decimal = column(
        "decimal", "What its items earn in the transactions that have them all", "money", "Utility", "utility",
        sort="utility",
    )  # fmt: skip
    support: int = column("integer", "The number of those transactions", "count", "Support", "support", sort="support")
    utility_share: float | None = column(
        "double", "Its utility, as a share of all gains", "percent", "Share", "share", sort="share"
    )
    utility_per_transaction: float = column(
        "double", "Its utility, over its support", "mean", "Per transaction", "per trans.", sort="per-transaction"
    )
    lift: float = column(
        "double", "Its support, over what independent items would have", "ratio", "Lift", "lift", sort="lift"
    )
    all_confidence: float = column(
        "double", "Its support, over that of its commonest item", "mean", "All-confidence", "all- conf.",
        sort="all-confidence",
    )  # fmt: skip
    layer: int | None = column("integer", "Its layer of the skyline, from 1", "count", "Layer", "layer")
    group_key: str | None = column("text", "The group that it was found in", "text", "Group", "group")


@dataclass(frozen=True)
class Bundle:
    """Items that sell together more often than chance explains."""

    run_id: int = column("integer", "Its run")
    pattern_id: int = column("bigint", "Unique in its run")
    rank: int = column("integer", "Its place in its group, from 1", "count", "Rank", "#")
    items: list[str] = column("list", "The ids, sorted by code point")
    labels: list[str] = column(
        "list", "The items' labels, or else their ids", "bundle", "Bundle", "bundle", ids="items"
    )
    add_ons: list[str] = column("list", "The ids of the items that often come with it, commonest first")
    add_on_labels: list[str] = column(
        "list", "Items that sell with each of its own, and are in half of its orders or more", "aside", "Add-ons",
        "add-ons", ids="add_ons",
    )  # fmt: skip
    length: int = column("integer", "Its number of items", sort="length")
    support: int = column("integer", "The orders that have all its items", "count", "Orders", "orders", sort="support")
    expected_support: float = column(
        "double", "The orders that would, by chance, in baskets of these sizes", "estimate", "By chance", "by chance"
    )
    adjusted_lift: float = column("double", "Its orders, over those by chance", "ratio", "Adjusted lift", sort="lift")
    p_value: float = column("double", "The probability of so many orders by chance")
    customers: int | None = column(
        "integer", "How many bought it, where customers are known", "count", "Customers", "customers", sort="customers"
    )
    top_customer_share: float = column("double", "The share of its gains that come from its best customer")
    utility: Decimal = column("decimal", "What its items earn in its orders", "money", "Utility", sort="utility")
    excess_utility: float = column(
        "double", "The part of that which is beyond chance", "mean", "Excess worth", "excess worth", sort="excess"
    )
    later_support: int | None = column(
        "integer", "Its orders among those held out", "count", "Later orders", "later orders"
    )
    later_expected_support: float | None = column("double", "Those by chance")
    holds: bool | None = column("boolean", "Whether it beat chance there too", "verdict", "Held", "held")
    group_key: str | None = column("text", "The group that it was found in", "text", "Group", "group")


@dataclass(frozen=True)
class Rule:
    """An item to suggest to a basket that has some others."""

    run_id: int = column("integer", "Its run")
    antecedent: list[str] = column("list", "The ids that a basket must have, sorted by code point")
    antecedent_labels: list[str] = column("list", "What a basket must have", "bundle", "With", "with", ids="antecedent")
    consequent: str = column("text", "The id of the item to suggest")
    consequent_label: str = column("text", "The item to suggest", "name", "Suggest", "suggest", ids="consequent")
    support: int = column("integer", "The orders that have them all", "count", "Orders", "orders", sort="support")
    antecedent_support: int = column("integer", "The orders that have the antecedent")
    confidence: float = column(
        "double", "The share of the antecedent's orders that have the item too", "percent", "Confidence", "confidence",
        sort="confidence",
    )  # fmt: skip
    lift: float = column("double", "That, over the item's share of all orders", "ratio", "Lift", "lift", sort="lift")
    utility: Decimal = column("decimal", "What the item earns in the orders that have them all", sort="utility")
    expected_utility: float = column(
        "double", "What the item earns, for each order with the antecedent", "mean", "Expected utility",
        "expected utility", sort="expected",
    )  # fmt: skip
    score: float = column(
        "double", "The same, with large baskets and rare orders discounted. It ranks suggestions.", "mean", "Score",
        "score", sort="score",
    )  # fmt: skip
    seller_rank: int | None = column("integer", "The item's rank among the best sellers, if it earns anything")
    group_key: str | None = column("text", "The group that it was found in", "text", "Group", "group")


@dataclass(frozen=True)
class ResultKind:
    """What some runs give: the rows of a view in `mining` that has `run_id` and the record's fields."""

    noun: str
    view: str
    record: type
    ranking: tuple[str, ...]  # Best first, down to the last tie. The first is a number, and descends.
    sections: tuple[str, ...] = ()  # Rows are listed by these before they are ranked, and they are shown first.
    key: str = "pattern_id"  # SQL for a number that tells a run's rows apart,
    members: str = "items"  # for all the ids that a row names,
    subjects: str = "items"  # and for those that it is about.

    @property
    def columns(self) -> list[Column]:
        return columns_of(self.record)

    @property
    def shown(self) -> list[Column]:
        """The columns for people, in the order in which they read them."""
        by_name = {column.name: column for column in self.columns if column.format}
        return [by_name.pop(name) for name in self.sections] + list(by_name.values())

    @property
    def lead(self) -> str:
        """The column that ranks rows first."""
        return self.ranking[0].split()[0]

    @property
    def sorts(self) -> dict[str, str]:
        """Columns by what --sort calls them, those of the ranking first."""
        by_name = {column.name: column.sort for column in self.columns if column.sort}
        names = dict.fromkeys([*(key.split()[0] for key in self.ranking), *by_name])
        return {by_name[name]: name for name in names if name in by_name}


PATTERNS = ResultKind(
    "pattern", "patterns", Pattern, ("utility DESC", "support DESC", "length", "items", "group_key"),
    sections=("group_key", "layer"),
)  # fmt: skip
BUNDLES = ResultKind(
    "bundle", "bundles", Bundle, ("excess_utility DESC", "rank", "group_key"), sections=("group_key",),
    members="items || add_ons",
)  # fmt: skip
RULES = ResultKind(
    "rule", "rules", Rule, ("score DESC", "support DESC", "antecedent", "consequent", "group_key"),
    sections=("group_key",), key="md5_number(to_json((group_key, antecedent, consequent)))",
    members="antecedent || [consequent]", subjects="antecedent",
)  # fmt: skip
# By a run's mode.
KINDS = {"threshold": PATTERNS, "top-k": PATTERNS, "skyline": PATTERNS, "bundles": BUNDLES, "rules": RULES}
