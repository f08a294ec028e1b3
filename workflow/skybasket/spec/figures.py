"""The columns of the answers that are worked out when asked for, and not stored as runs."""

from dataclasses import dataclass
from decimal import Decimal

from skybasket.spec.columns import column


@dataclass(frozen=True)
class Suggestion:
    """An item to add to a basket. The rule is the one of its rules there that scores most."""

    rank: int = column("integer", "Its place, from 1", "count", "Rank", "#")
    item: str = column("text", "Its id", "text", "Item", "item")
    label: str = column("text", "Its label, or else its id", "text", "Label", "label")
    source: str = column("text", "`rule`, or `best seller`")
    score: float | None = column("double", "The sum of its rules' scores", "mean", "Score", "score")
    antecedent: list[str] | None = column("list", "The rule's ids")
    support: int | None = column("integer", "The rule's support")
    confidence: float | None = column("double", "The rule's confidence")
    reason: str = column("text", "The same in words", "text", "Why", "why")


@dataclass(frozen=True)
class RankingScore:
    """How one way to rank suggestions did in a backtest."""

    group_key: str | None = column("text", "Its period or group", "text", "Group", "group")
    ranking: str = column("text", "Its name", "text", "Ranking", "ranking")
    baskets: int = column("integer", "The later transactions that it was tried on", "count", "Baskets", "baskets")
    hits: int = column("integer", "The suggestions that were really in them")
    hit_rate: float = column("double", "The share of baskets with a hit", "percent", "Hit rate", "hit rate")
    utility_per_basket: float = column(
        "double", "What the hits earned, over the baskets", "mean", "Utility per basket", "utility per basket"
    )
    utility_low: float | None = column("double", "The lower end of its 95% interval", "mean", "From", "95% from")
    utility_high: float | None = column("double", "The upper end", "mean", "To", "to")
    rule_share: float | None = column(
        "double", "The share of baskets that had a rule", "percent", "Had a rule", "had a rule"
    )


@dataclass(frozen=True)
class Contribution:
    """An item's part in an itemset."""

    item: str = column("text", "Its id", "text", "Item", "item")
    label: str = column("text", "Its label, or else its id", "text", "Label", "label")
    utility: Decimal = column("decimal", "What it earns where the whole itemset is", "money", "Utility", "utility")
    share: float | None = column("double", "That, as a share of the itemset's utility", "percent", "Share", "share")
    support: int = column("integer", "The number of its own transactions", "count", "Own support", "own support")
    confidence: float | None = column(
        "double", "The share of the other items' transactions that have it too", "percent", "Confidence",
        "confidence given the rest",
    )  # fmt: skip
    lift: float | None = column(
        "double", "That confidence, over its share of all transactions", "ratio", "Lift", "lift"
    )


@dataclass(frozen=True)
class ItemFigures:
    group_key: str | None = column("text", "Its period or group", "text", "Group", "group")
    item: str = column("text", "Its id", "text", "Item", "item")
    label: str = column("text", "Its label, or else its id", "text", "Label", "label")
    support: int = column("integer", "The number of its transactions", "count", "Support", "support")
    utility: Decimal = column("decimal", "What it earns in them", "cents", "Utility", "utility")
    rest_utility: Decimal = column("decimal", "What their other lines earn", "cents", "Rest", "rest of baskets")
    basket_utility: Decimal = column("decimal", "The sum of those two", "cents", "Baskets")
    rest_per_transaction: float = column(
        "double", "What the other lines earn, over its support", "mean", "Rest per transaction"
    )
    loss_leader: bool = column(
        "boolean",
        "Whether it loses money, and its transactions as a whole still gain",
        "mark",
        "Loss leader",
        "loss leader",
    )


@dataclass(frozen=True)
class TrackPoint:
    """A pattern in one period or group."""

    pattern_id: int = column("bigint", "The pattern, in its run")
    items: list[str] = column("list", "Its ids")
    labels: list[str] = column("list", "Their labels", "bundle", "Items", "items", ids="items")
    value: str = column("text", "The period or group", "text", "In", "in")
    transactions: int = column("integer", "All transactions there", "count", "Transactions", "transactions")
    support: int = column("integer", "Those with the pattern", "count", "Support", "support")
    support_per_1000: float | None = column("double", "That, per 1,000 transactions", "mean", "Per 1,000", "per 1,000")
    utility: Decimal = column("decimal", "What the pattern earns there", "cents", "Utility", "utility")
    utility_per_1000: float | None = column(
        "double", "That, per 1,000 transactions", "mean", "Utility per 1,000", "utility per 1,000"
    )
    trend: str | None = column("text", "`rising` or `fading`, over all periods", "text", "Trend", "trend")


@dataclass(frozen=True)
class Change:
    """A pattern that differs between two runs. A diff's rows are dictionaries with these keys."""

    change: str = column("text", "`new`, `gone`, `left the list` or `changed`", "text", "Change", "change")
    group_key: str | None = column("text", "Its period or group", "text", "Group", "group")
    items: list[str] = column("list", "Its ids")
    labels: list[str] = column("list", "Their labels")
    names: list[str] = column("list", "The same, told apart", "bundle", "Items", "items", ids="items")
    utility_before: Decimal | None = column("decimal", "In the first run", "money", "Utility before", "utility before")
    utility_after: Decimal | None = column("decimal", "In the second", "money", "Utility after", "utility after")
    support_before: int | None = column("integer", "In the first run", "count", "Support before", "support before")
    support_after: int | None = column("integer", "In the second", "count", "Support after", "support after")
    utility_change: Decimal | None = column("decimal", "From the first to the second")
