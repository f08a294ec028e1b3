"""Checks on what an item is, and on its label."""

from collections.abc import Iterator

from skybasket.common.sqltext import literal
from skybasket.common.wording import plain
from skybasket.loading.checks.evidence import Evidence
from skybasket.loading.lines.record import Lines
from skybasket.loading.names import ITEM_IDS, ITEM_NAMES, plain_names, usual
from skybasket.loading.questions import ORDER, PRODUCT, Doubt, Offer
from skybasket.loading.rows.faults import Fault, by_source
from skybasket.loading.rows.ids import ROUNDED
from skybasket.store.session import Session

LIST_MARKS = ",;|"
TOTAL = (
    r"(?i)\W*((grand|sub|order|invoice|receipt|net)[- ]?|\d+ )?(tota+l[est]?|sum|(zwischen|gesamt)?summe|gesamt|合計)"
    r"( (for|of) .*|( (order|invoice|receipt))?\W*\d*)\W*"
)


def item_is_a_list(evidence: Evidence) -> Iterator[Doubt]:
    """An order a row, with several items in its one cell."""
    if not evidence.staged.is_count or "item" in evidence.source.roles or evidence.raw.types["item"] != "VARCHAR":
        return
    marks = {f"with_{index}": f"count(*) FILTER (contains(item, '{mark}'))" for index, mark in enumerate(LIST_MARKS)}
    found = evidence.figures(evidence.sample, lines="count(*)", orders="count(DISTINCT transaction)", **marks)
    uses, mark = max((getattr(found, name), mark) for name, mark in zip(marks, LIST_MARKS, strict=True))
    if (item := evidence.role("item")) and found.lines == found.orders > 1 and 4 * uses > found.lines:
        offers = [
            Offer({"split": mark}, "if it is a list"),
            Offer({"item": item.name}, "if it is one item", overrules=True),
        ]
        cause = f"Each order has one row, and {item.name!r} often holds {mark!r}, as a list would."
        yield Doubt(PRODUCT, cause, offers if evidence.guessed("item") else ())


def ids_are_damaged(evidence: Evidence) -> Iterator[Doubt]:
    """A spreadsheet saves a long number as 1.23457E+11, which merges ids. A list in a cell is not one item."""
    signs = {
        ROUNDED: "were rounded by a spreadsheet, which merges ids. Export the column as text",
        r"\[\s*['\x22].*['\x22]\s*\]": "are lists. Give each item a row of its own, or add --split , --count",
    }
    for role, subject in {"transaction": ORDER, "item": PRODUCT}.items():
        if not (column := evidence.role(role)) or evidence.raw.types[role] != "VARCHAR":
            continue
        as_they_are = Offer({role: column.name}, "to take them as they are", overrules=True)
        offers = [as_they_are] if evidence.guessed(role) else []
        if evidence.raw.is_rounded(role):
            yield Doubt(subject, f"Values of {column.name!r} have over 15 digits, and {signs[ROUNDED]}.", offers)
        rare = f"{evidence.sample} WHERE contains({role}, '+') OR starts_with({role}, '[')"
        examples = ", ".join(f"min({role}) FILTER (regexp_full_match({role}, {literal(sign)}))" for sign in signs)
        for example, trouble in zip(evidence.session.row(f"SELECT {examples} {rare}"), signs.values(), strict=True):
            if example:
                yield Doubt(subject, f"Values of {column.name!r} such as {example[:60]!r} {trouble}.", offers)


def item_is_a_line_number(evidence: Evidence) -> Iterator[Doubt]:
    """Then the products are in a column of names, or of ids."""
    if not (item := evidence.guessed("item")):
        return
    label = evidence.role("label")
    names = [label.name] if label and plain(label.name) in plain_names(ITEM_NAMES) else []
    ids = [name for name in evidence.source.columns if name != item.name and usual(name) in plain_names(ITEM_IDS)]
    ids = ids if usual(item.name).startswith("item") else []
    if not (names or ids):
        return
    if evidence.session.rows(f"SELECT 1 {evidence.sample} WHERE TRY_CAST(item AS BIGINT) IS NULL LIMIT 1"):
        return
    found = evidence.measure("line_numbers", lines=evidence.sample, label="label" if names else "NULL")
    counts_within = found.within and (ids or found.labels > found.numbers)
    counts_throughout = found.throughout and (ids or 2 <= found.labels <= found.lines / 2)
    if counts_within or counts_throughout:
        offers = [Offer({"item": name}, "to go by that", is_guess=True) for name in (*ids, *names)]
        offers.append(Offer({"item": item.name}, "if it is a product's id", overrules=True))
        yield Doubt(PRODUCT, f"{item.name!r} seems to number the lines, not the products.", offers)


def rows_of_totals(session: Session, lines: Lines) -> Fault | None:
    """An item that is called Total and also holds the sum of other lines. A product may have that name, too."""
    types, places = lines.raw.types, lines.valuation.places
    if types["item"] != "VARCHAR" and "label" not in types:
        return None
    names = ["item::VARCHAR", "any_value(label)"] if "label" in types else ["item::VARCHAR"]
    called = " OR ".join(f"regexp_full_match({name}, {literal(TOTAL)})" for name in names)
    suspects = session.temporary(f"SELECT item FROM {lines.uses} GROUP BY item HAVING {called}")
    if not session.rows(f"FROM {suspects} LIMIT 1"):
        return None
    price = f"price_value::DOUBLE * {10**places}" if "price" in types else "NULL::DOUBLE"
    query = "checks/closing_items" if lines.is_count else "checks/sums"
    sums = session.temporary(
        session.sql(query, rows=lines.valuation.unfiltered(), suspects=suspects, price=price, cent=10**places / 100)
    )
    if not session.rows(f"FROM {sums} LIMIT 1"):
        return None
    column = by_source(lines.raw.column_name("item"))
    return Fault(f"item IN (FROM {sums})", column, "item::VARCHAR", "'is a sum of other lines, not an item'")


def label_varies(evidence: Evidence) -> str | None:
    """The column that has a label's name but holds remarks, or names something smaller than the item."""
    if not (label := evidence.guessed("label")) or evidence.layout.export:
        return None
    earlier = evidence.request.remembered  # A batch may be too small to show it, one way or the other.
    if plain(label.name) == plain(earlier.refused_label or earlier.columns.get("label", "")):
        return label.name if earlier.refused_label else None
    found = evidence.measure("labels", lines=evidence.sample)
    return label.name if found.odd > max(1, found.lines / 10) else None
