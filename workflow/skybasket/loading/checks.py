"""Checks on what a source's columns mean. Each looks for one way in which real exports mislead.

A check yields doubts. They stop the load, unless the user has already chosen with an option: then they are notes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from skybasket.common.sqltext import literal
from skybasket.common.wording import counted, plain
from skybasket.loading import receipts
from skybasket.loading.earning import money_options
from skybasket.loading.evidence import Evidence, StagedColumn
from skybasket.loading.faults import Fault, by_source
from skybasket.loading.ids import ROUNDED
from skybasket.loading.names import ITEM_NAMES, NO_IDS, hints_at, plain_names
from skybasket.loading.numbers import CURRENCY as CURRENCY_SIGNS
from skybasket.loading.questions import Doubt, Offer, ask, pasted
from skybasket.loading.syntax import as_column

EARNING, ORDER, PRODUCT = "what a line earns", "what one order is", "what an item is"
CURRENCY = "which currency counts"
LIST_MARKS = ",;|"
GROSS = "{quantity} * {price}"
MANY_LINES = 20  # Enough that a pattern in them is no accident.
TOTAL = (
    r"(?i)\W*((grand|sub|order|invoice|receipt|net)[- ]?|\d+ )?(tota+l[est]?|sum|(zwischen|gesamt)?summe|gesamt|合計)"
    r"( (for|of) .*|( (order|invoice|receipt))?\W*\d*)\W*"
)


def _unit_price(evidence: Evidence) -> dict[str, StagedColumn]:
    quantity, price = evidence.role("quantity"), evidence.role("price")
    return {"quantity": quantity, "price": price} if quantity and price else {}


def _priced(evidence: Evidence, cause: str, formulas: dict[str, str], gross: str, **columns: StagedColumn) -> Doubt:
    if not evidence.guessed("price"):
        return Doubt(EARNING, cause)
    return Doubt(EARNING, cause, evidence.utilities(formulas | {GROSS: gross}, **_unit_price(evidence), **columns))


def _only(evidence: Evidence, condition: str, effect: str) -> Offer:
    if where := evidence.options.where:
        return Offer({"where": f"({where}) AND {condition}"}, f"{effect}, in place of your --where")
    return Offer({"where": condition}, effect)


def _grows(evidence: Evidence, figure: StagedColumn | None) -> bool:
    """Whether an item's figure rises in step with its quantity, and so is for the whole line."""
    quantity = evidence.quantity
    if not figure or not quantity:
        return False
    lines = evidence.with_numbers(evidence.sample, quantity, figure)
    found = evidence.measure("growth", lines=lines, quantity=quantity.value, figure=figure.value)
    return 2 * (found.growing if found.pairs >= 5 else found.proportional) > found.pairs


def discount_is_left_out(evidence: Evidence) -> Iterator[Doubt]:
    """A discount may be a rate, a percentage or an amount, for a unit, a line or a whole order."""
    for column in evidence.hints("discount"):
        lines, value = evidence.with_numbers(evidence.lines, column), column.value
        found = evidence.figures(
            lines, lines=f"count(*) FILTER ({value} <> 0)", largest=f"max(abs({value}))", negative=f"sum({value}) < 0",
            gaps=f"count(*) > count({value})", several=f"count(*) FILTER ({value} <> 0 AND quantity_value <> 1) > 0",
        )  # fmt: skip
        if not found.lines:
            continue
        off = ("+ " if found.negative else "- ") + ("coalesce({discount}, 0)" if found.gaps else "{discount}")
        gross = "{price}" if _grows(evidence, evidence.role("price")) else GROSS
        formulas = {
            f"{gross} * (1 {off})": "if it is a rate" * (found.largest <= 1),
            f"{gross} * (1 {off} / 100)": "if it is a percentage" * (1 < found.largest <= 100),
            f"{gross} {off}": "if it is an amount off the line",
            f"{{quantity}} * ({{price}} {off})": "if it is off each unit" * (found.several and gross == GROSS),
        }
        spread = evidence.measure("per_order", lines=lines, figure=value)
        if spread.orders and spread.level == spread.orders:
            own = "OVER (PARTITION BY {order})"
            share = f"max({{discount}}) {own} / nullif(sum({gross}) {own}, 0)"
            formulas[f"{gross} * (1 {off[0]} coalesce({share}, 0))"] = "if it is an amount off the order"
        cause = f"{column.name!r} is not zero on {counted(found.lines, 'line')}, and quantity x price leaves it out."
        formulas = {formula: meaning for formula, meaning in formulas.items() if meaning}
        yield _priced(evidence, cause, formulas, "to leave it out", discount=column)


def another_column_disagrees(evidence: Evidence) -> Iterator[Doubt]:
    """A line total or a second price that is not quantity x price, beyond what rounding explains."""
    if not _unit_price(evidence):
        return
    gross, rivals, confirmed = "quantity_value * price_value::DOUBLE", [], False
    slack = f"0.0101 + least(0.005 * abs(quantity_value), 0.01 * abs({gross}))"  # A price may be rounded to a cent.
    for column in evidence.hints("total", "price"):
        lines, is_price = evidence.with_numbers(evidence.lines, column), hints_at("price", column.name)
        found = evidence.figures(
            lines,
            as_total=f"count(*) FILTER (abs({column.value} - {gross}) > {slack})",
            as_price=f"count(*) FILTER (abs({column.value} - price_value) > 0.0051)",
            higher=f"sum({column.value} - {gross}) > 0",
            gaps=f"count(*) > count({column.value})",
        )
        confirmed |= not found.as_total and found.higher is not None
        if found.as_total and (found.as_price or not is_price):
            spread = evidence.measure("per_order", lines=lines, figure=column.value)
            if is_price or not spread.orders or spread.level < spread.orders:  # Or else it is the order's total.
                rivals.append((column, is_price, found))
    for column, is_price, found in rivals:
        if confirmed and found.higher and not is_price:  # It adds tax to a total that agrees.
            continue
        formula = "{quantity} * {rival}" if is_price else "{rival}"
        formula = f"coalesce({formula}, {GROSS})" if found.gaps else formula
        base, count = ("the price", found.as_price) if is_price else ("quantity x price", found.as_total)
        cause = f"{column.name!r} differs from {base} on {counted(count, 'line')}."
        yield _priced(evidence, cause, {formula: "if that was paid"}, "to leave it out", rival=column)


def price_is_a_line_total(evidence: Evidence) -> Iterator[Doubt]:
    if (price := evidence.role("price")) and _grows(evidence, price):
        cause = f"An item's {price.name!r} grows with its quantity, as a line's total would."
        yield _priced(evidence, cause, {"{price}": "if it is the line's total"}, "if it is for one unit")


def _amount(evidence: Evidence) -> StagedColumn | None:
    """The column that was taken for what a line earns, unless its name says just that."""
    column = evidence.guessed("utility")
    return column if column and plain(column.name) != "utility" else None


def amount_is_for_one_unit(evidence: Evidence) -> Iterator[Doubt]:
    if not (amount := _amount(evidence)):
        return
    for quantity in evidence.hints("quantity"):
        lines = evidence.with_numbers(evidence.sample, quantity)
        found = evidence.measure("growth", lines=lines, quantity=quantity.value, figure=amount.value)
        if found.flat >= 2 and 2 * found.flat > found.pairs:
            formulas = {"{quantity} * {amount}": "if it is for one unit", "{amount}": "if it is for the whole line"}
            cause = f"An item's {amount.name!r} stays the same whatever its {quantity.name!r}."
            yield Doubt(EARNING, cause, evidence.utilities(formulas, quantity=quantity, amount=amount))


def margin_is_a_rate(evidence: Evidence) -> Iterator[Doubt]:
    """An amount of profit grows with the sales, and never exceeds them."""
    if not (margin := _amount(evidence)) or not plain(margin.name).startswith(("margin", "profit")):
        return
    sales = (evidence.hints("total") + evidence.hints("price"))[:1]
    rate, base, named = margin.value, sales[0].value if sales else "NULL::DOUBLE", "margin" in plain(margin.name)
    written = "utility" if evidence.raw.types["utility"] == "VARCHAR" else "''"
    found = evidence.figures(
        evidence.with_numbers(evidence.sample, *sales), lines="count(*)", largest=f"coalesce(max({rate}), 0)",
        fractions=f"bool_or({rate} % 1 <> 0)", signs=f"2 * count(*) FILTER (contains({written}, '%')) > count(*)",
        above=f"count(*) FILTER ({rate} > {base} AND {base} > 0)", sold=f"sum(abs({base})) / sum(abs({rate}))",
        link=f"corr(ln(nullif(abs({rate}), 0)), ln(nullif(abs({base}), 0)))",
    )  # fmt: skip
    many, is_small = found.lines >= MANY_LINES, found.largest <= 1 and found.fractions
    unlinked = many and found.link is not None and not 0.3 < found.link <= 1.001
    is_fraction = is_small and (bool(sales) or many if named else unlinked and found.sold > 10)
    is_percent = named and not is_small and found.largest <= 100 and (found.above > 0.01 * found.lines or unlinked)
    if found.signs and not sales:
        return  # Those are bad rows, and nothing here could turn them into money.
    if found.signs or is_fraction or is_percent:
        formulas = (
            {"{sales} * {margin}" + " / 100" * is_percent: "if it is a rate", "{sales}": "for revenue"} if sales else {}
        )
        formulas |= {} if found.signs else {"{margin}": "if it is an amount"}
        offers = evidence.utilities(
            formulas, margin=margin._replace(in_percent=found.signs), **dict(zip(["sales"], sales, strict=False))
        )
        yield Doubt(EARNING, f"{margin.name!r} looks like a rate, not an amount of money.", offers)


def revenue_is_the_orders(evidence: Evidence) -> Iterator[Doubt]:
    """A join of orders and their lines repeats the order's total on each line."""
    if not (amount := _amount(evidence)) or not hints_at("total", amount.name):
        return
    found = evidence.measure("per_order", lines=evidence.sample, figure=amount.value)
    if found.values >= 3 and found.level > 0.95 * found.orders:
        formulas = {
            "{amount} / count({amount}) OVER (PARTITION BY {order})": "to share it among the order's lines",
            "{amount}": "if it is each line's own",
        }
        offers = [*evidence.utilities(formulas, amount=amount), Offer({"count": True}, "to count items instead")]
        yield Doubt(
            EARNING, f"{amount.name!r} is the same on all lines of an order, as the order's total would be.", offers
        )


def cost_is_unused_or_the_lines(evidence: Evidence) -> Iterator[Doubt]:
    """Revenue is a fair answer, and a --cost is the user's choice, so this is only ever a note."""
    given = evidence.role("cost")
    for cost in [given] if given else evidence.hints("cost"):
        if evidence.quantity and not _grows(evidence, cost):
            if not given:
                yield Doubt(EARNING, f"For profit, add {pasted({'cost': cost.name})}, if that is a unit's cost.")
        else:
            revenue = [
                evidence.role(role) for role in (("quantity", "price") if _unit_price(evidence) else ["utility"])
            ]
            formula = f"{' * '.join(as_column(column.name) for column in revenue if column)} - {as_column(cost.name)}"
            yield Doubt(EARNING, f"{cost.name!r} seems to be the line's. For profit: {pasted({'utility': formula})}")


def money_has_another_name(evidence: Evidence) -> Iterator[Doubt]:
    """Items are counted without being told only if no column could be money. One of 0 and 1 could not."""
    offers = []
    for column in evidence.hints("money"):
        bare = f"regexp_replace({column.text}, {literal(CURRENCY_SIGNS)}, '')"
        found = evidence.figures(
            evidence.sample, cells=f"count({column.text})",
            flags=f"bool_and({column.text} IN ('0', '1', '0.0', '1.0'))",
            numbers=rf"count(*) FILTER (regexp_full_match({bare}, '[^\pL]*\d[^\pL:/]*([eE][-+]\d+)?'))",
        )  # fmt: skip
        if 2 * found.numbers > found.cells and not found.flags:
            offers.append(Offer({"utility": column.name}, "if that is what the whole line earns"))
    if offers:
        cause = f"No column is clearly the utility, and {offers[0].options['utility']!r} has numbers."
        usable = [] if evidence.options.split else offers[:6]
        yield Doubt(EARNING, cause, [*usable, Offer({"count": True}, "to count items instead")])


def item_is_a_list(evidence: Evidence) -> Iterator[Doubt]:
    """An order a row, with several items in its one cell."""
    if not evidence.is_count or evidence.options.split or evidence.raw.types["item"] != "VARCHAR":
        return
    marks = {f"with_{index}": f"count(*) FILTER (contains(item, '{mark}'))" for index, mark in enumerate(LIST_MARKS)}
    found = evidence.figures(evidence.sample, lines="count(*)", orders="count(DISTINCT transaction)", **marks)
    uses, mark = max((getattr(found, name), mark) for name, mark in zip(marks, LIST_MARKS, strict=True))
    if (item := evidence.role("item")) and found.lines == found.orders > 1 and 4 * uses > found.lines:
        offers = [Offer({"split": mark}, "if it is a list"), Offer({"item": item.name}, "if it is one item")]
        cause = f"Each order has one row, and {item.name!r} often holds {mark!r}, as a list would."
        yield Doubt(PRODUCT, cause, offers if evidence.guessed("item") else ())


def currencies_differ(evidence: Evidence) -> Iterator[Doubt]:
    for column in evidence.hints("currency"):
        [(codes,)] = evidence.session.rows(
            f"SELECT list_sort(list_distinct(list(DISTINCT {column.text}))) FROM ({evidence.lines})"
        )
        if len({code.upper() for code in codes or ()}) < 2:
            continue
        cause = f"{column.name!r} has several values, such as {codes[0][:20]!r} and {codes[1][:20]!r}."
        role = "price" if evidence.role("price") else "utility"
        if not (money := evidence.guessed(role)):
            yield Doubt(CURRENCY, cause)
            continue
        offers = [
            _only(evidence, f"{as_column(column.name)} = {literal(code)}", "to keep that one") for code in codes[:5]
        ]
        yield Doubt(CURRENCY, cause, [*offers, Offer({role: money.name}, "if all amounts are in one currency")])


def receipt_numbers_restart(evidence: Evidence) -> Iterator[Doubt]:
    if not (parts := receipts.missing_parts(evidence)):
        return
    key = evidence.key
    cause = f"Lines with the same {' and '.join(map(repr, key))} differ in {' and '.join(part.what for part in parts)}"
    longer = {"transaction": [*(part.option for part in parts), *key]}
    if evidence.options.transaction:
        yield Doubt(ORDER, f"{cause}. If the numbers restart, give {pasted(longer)}.")
        return
    offers = [
        Offer(longer, f"if the numbers restart: {counted(receipts.count_with(evidence, parts), 'transaction')}"),
        Offer(
            {"transaction": key},
            f"if a number is one order: {counted(receipts.count_with(evidence, []), 'transaction')}",
        ),
    ]
    if [part.what for part in parts] == ["file"]:
        offers.append(Offer({"append": True}, "with `load`, if the files overlap: a repeated order counts once"))
    yield Doubt(ORDER, f"{cause}, so they may be different orders.", offers)


def ids_are_damaged(evidence: Evidence) -> Iterator[Doubt]:
    """A spreadsheet saves a long number as 1.23457E+11, which merges ids. A list in a cell is not one item."""
    signs = {
        ROUNDED: "were rounded by a spreadsheet, which merges ids. Export the column as text",
        r"\[\s*['\x22].*['\x22]\s*\]": "are lists. Give each item a row of its own, or add --split , --count",
    }
    for role, subject in {"transaction": ORDER, "item": PRODUCT}.items():
        if not (column := evidence.role(role)) or evidence.raw.types[role] != "VARCHAR":
            continue
        rare = f"{evidence.sample} WHERE contains({role}, 'E+') OR starts_with({role}, '[')"
        examples = ", ".join(f"min({role}) FILTER (regexp_full_match({role}, {literal(sign)}))" for sign in signs)
        for example, trouble in zip(evidence.session.row(f"SELECT {examples} {rare}"), signs.values(), strict=True):
            if example:
                offers = [Offer({role: column.name}, "to take them as they are")] if evidence.guessed(role) else []
                yield Doubt(subject, f"Values of {column.name!r} such as {example[:60]!r} {trouble}.", offers)


def order_id_is_a_placeholder(evidence: Evidence) -> Iterator[Doubt]:
    """Lines without an order would make one large basket."""
    if not (column := evidence.role("transaction")) or evidence.raw.types["transaction"] != "VARCHAR":
        return
    found = evidence.session.rows(
        f"SELECT transaction FROM ({evidence.lines}) WHERE transaction IN ({', '.join(map(literal, NO_IDS))}) "
        "GROUP BY transaction HAVING min(item) <> max(item) ORDER BY transaction"
    )
    if words := ", ".join(literal(word) for (word,) in found):
        offers = [
            _only(evidence, f"{as_column(column.name)} NOT IN ({words})", "to leave those lines out"),
            Offer({"transaction": column.name}, "if that is an order's id"),
        ]
        cause = f"Some lines have {words} as their {column.name!r}, and would count as one order."
        yield Doubt(ORDER, cause, offers if evidence.guessed("transaction") else ())


def item_is_a_line_number(evidence: Evidence) -> Iterator[Doubt]:
    item, label = evidence.guessed("item"), evidence.role("label")
    if not item or not label or plain(label.name) not in plain_names(ITEM_NAMES):
        return
    if evidence.session.rows(f"SELECT 1 {evidence.sample} WHERE TRY_CAST(item AS BIGINT) IS NULL LIMIT 1"):
        return
    found = evidence.measure("line_numbers", lines=evidence.sample)
    if found.within or found.throughout:
        offers = [
            Offer({"item": label.name}, "to go by the names"),
            Offer({"item": item.name}, "if it is a product's id"),
        ]
        yield Doubt(PRODUCT, f"{item.name!r} seems to number the lines, not the products.", offers)


CHECKS = (
    discount_is_left_out, another_column_disagrees, price_is_a_line_total, amount_is_for_one_unit, margin_is_a_rate,
    revenue_is_the_orders, cost_is_unused_or_the_lines, currencies_differ, receipt_numbers_restart,
    order_id_is_a_placeholder, ids_are_damaged, item_is_a_line_number, money_has_another_name, item_is_a_list,
)  # fmt: skip


def ask_about_lines(evidence: Evidence, may_ask: bool) -> list[str]:
    """Stop with all questions at once, or return the notes."""
    doubts = [] if evidence.source.shape != "lines" else [doubt for check in CHECKS for doubt in check(evidence)]
    if may_ask and (questions := [doubt for doubt in doubts if doubt.offers]):
        others = len(evidence.raw.sources) - 1
        name = evidence.source.name + f" with {counted(others, 'other file')}" * bool(others)
        raise ask(name, questions, {EARNING: money_options(evidence.options)})
    return [
        doubt.cause + " It was read as before; `load --replace` offers the choices." * bool(doubt.offers)
        for doubt in doubts
    ]


def ask_about_profits(evidence: Evidence) -> None:
    """A profit table's margin, too, may be a rate."""
    margin = evidence.role("utility")
    if not margin or evidence.options.profit_column or plain(margin.name) != "margin":
        return
    prices = [name for name in evidence.source.columns if hints_at("price", name)]
    found = evidence.figures(
        evidence.lines, items="count(*)", largest=f"max({margin.value})", fractions=f"bool_or({margin.value} % 1 <> 0)"
    )
    if found.fractions and found.largest <= 1 and (prices or found.items >= MANY_LINES):
        offers = [Offer({"profit_column": margin.name}, "if it is the amount that a unit earns")]
        offers += [Offer({"profit_column": name}, "for revenue") for name in prices]
        cause = f"{margin.name!r} looks like a rate. If it is one, add a column of price x margin, named profit."
        raise ask(evidence.source.name, [Doubt(EARNING, cause, offers)], {})


def rows_of_totals(evidence: Evidence, uses: str, unfiltered: Callable[[], str], places: int) -> Fault | None:
    """An item that is called Total and also holds the sum of other lines. A product may have that name, too."""
    session, types = evidence.session, evidence.raw.types
    if evidence.source.shape != "lines" or (types["item"] != "VARCHAR" and "label" not in types):
        return None
    names = ["item::VARCHAR", *["any_value(label)"] * ("label" in types)]
    called = " OR ".join(f"regexp_full_match({name}, {literal(TOTAL)})" for name in names)
    suspects = session.temporary(f"SELECT item FROM {uses} GROUP BY item HAVING {called}")
    if not session.rows(f"FROM {suspects} LIMIT 1"):
        return None
    price = f"price_value::DOUBLE * {10**places}" if "price" in types else "NULL::DOUBLE"
    query = "checks/closing_items" if evidence.is_count else "checks/sums"
    sums = session.temporary(
        session.sql(query, rows=unfiltered(), suspects=suspects, price=price, cent=10**places / 100)
    )
    if not session.rows(f"FROM {sums} LIMIT 1"):
        return None
    column = by_source(evidence.raw.column_name("item"))
    return Fault(f"item IN (FROM {sums})", column, "item::VARCHAR", "'is a sum of other lines, not an item'")


def label_varies(evidence: Evidence, refused_before: str | None) -> str | None:
    """The column that has a label's name but holds remarks, or names something smaller than the item."""
    if evidence.source.shape != "lines" or not (label := evidence.guessed("label")):
        return None
    found = evidence.measure("labels", lines=evidence.sample)
    varies = found.odd > max(1, found.lines / 10)
    return label.name if varies or plain(label.name) == plain(refused_before or "") else None
