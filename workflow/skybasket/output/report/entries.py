"""Turns a run's records into the rows of a report, with every figure already written out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from skybasket.analysis.breakdown import Breakdown
from skybasket.common.wording import one_line
from skybasket.output.report.vocabulary import Figure
from skybasket.spec import formats

Record = Mapping[str, Any]
RARE = 1e-6
MOST_NAMED = 8  # In a sentence or a chart's key. A row names all its items.


@dataclass
class Entry:
    ids: list[str]  # Its own items, of which a rule's last is the one suggested,
    add_ons: list[str]  # and any others that it names.
    name: str
    evidence: str  # Sentences, with the names of cells in braces.
    cells: dict[str, str]
    parts: list[str] = field(default_factory=list)  # What each of its own items earns.
    supports: list[int] = field(default_factory=list)  # In each period.

    @property
    def brief(self) -> str:
        return self.cells["many"] or self.name


def own_items(record: Record) -> list[str]:
    return [*record["antecedent"], record["consequent"]] if "consequent" in record else record["items"]


def item_names(records: Sequence[Record], apart: Mapping[str, str]) -> dict[str, str]:
    """By id."""
    labels: dict[str, str] = {}
    for record in records:
        own = record.get("labels") or [*record["antecedent_labels"], record["consequent_label"]]
        labels.update(zip(own_items(record), own, strict=True))
        labels.update(zip(record.get("add_ons", ()), record.get("add_on_labels", ()), strict=True))
    return {item: one_line(apart.get(item, label)) for item, label in labels.items()}


def name_of(record: Record, names: Mapping[str, str]) -> str:
    if "consequent" in record:
        return f"{' + '.join(map(names.__getitem__, record['antecedent']))} → {names[record['consequent']]}"
    return " + ".join(map(names.__getitem__, record["items"]))


def entries_of(
    records: Sequence[Record], figures: Sequence[Figure], names: Mapping[str, str], breakdown: Breakdown | None
) -> list[Entry]:
    parts = breakdown.parts if breakdown else [[] for _ in records]
    money = formats.rounded_money([*{one["utility"] for one in records}.union(*parts)])
    columns = {"place": formats.as_text("count", [one["place"] for one in records])}
    for figure in figures:
        values: Any = [one.get(figure.name) for one in records]
        if figure.name == "utility":  # With as many places as its parts.
            columns["utility"] = list(map(money, values))
        elif figure.name == "trend" and breakdown:
            columns["trend"] = formats.as_text(figure.format, breakdown.trends)
        else:
            columns[figure.name] = formats.as_text(figure.format, values)

    found = []
    for record, amounts, *texts in zip(records, parts, *columns.values(), strict=True):
        ids, add_ons, earned = own_items(record), record.get("add_ons", []), list(map(money, amounts))
        losses = [f"{names[item]} ({text})" for item, text in zip(ids, earned, strict=False) if text.startswith("-")]
        cells = dict(zip(columns, texts, strict=True)) | {
            "aside": f"Often with {', '.join(map(names.__getitem__, add_ons))}" * bool(add_ons),
            "losses": f"At a loss: {', '.join(losses)}" * bool(losses),
            "many": f"{len(ids):,} items, in row {record['place']:,}" * (len(ids) > MOST_NAMED),
        }
        if "utility" not in cells:  # A rule's own is the suggested item's alone.
            cells["utility"] = money(sum(amounts, Decimal(0)))
        found.append(Entry(ids, add_ons, name_of(record, names), _evidence(record), cells, earned))
    for entry, supports in zip(found, breakdown.supports if breakdown else (), strict=False):
        entry.supports = supports
    return found


def _evidence(record: Record) -> str:
    orders = "{support} order" + "s" * (record["support"] != 1)
    if "consequent" in record:
        return (
            "The items before the arrow were in {antecedent_support} orders, and {support} of those also had the "
            "suggested one. That is {confidence}, or {lift} times its share of all orders."
        )
    if "p_value" in record:
        return _bundle_evidence(record, orders)
    if record["length"] == 1:
        return f"It was in {orders}."
    return f"Its items were together in {orders}: {{all_confidence}} of those that have the commonest of them."


def _bundle_evidence(record: Record, orders: str) -> str:
    odds = "less than once in a million" if record["p_value"] < RARE else f"about once in {1 / record['p_value']:,.0f}"
    sentences = [
        f"It was in {orders}, where chance would give {{expected_support}}: {{adjusted_lift}} times as many.",
        f"Luck alone does that {odds}.",
        f"The largest {'customer' if record['customers'] else 'order'} makes {{top_customer_share}} of its gains.",
    ]
    if record["holds"] is not None:
        sentences.append(
            "Of the later orders it was in {later_support}, against {later_expected_support} by chance, "
            f"so it {'held' if record['holds'] else 'did not hold'}."
        )
    return " ".join(sentences)
