"""Checks on what a line earns. Each looks for one way in which real exports mislead."""

from collections.abc import Iterator, Mapping

from skybasket.common.sqltext import literal
from skybasket.common.wording import counted, pasted, plain
from skybasket.loading.checks.evidence import Evidence, StagedColumn
from skybasket.loading.columns.chooser import MissingColumns
from skybasket.loading.columns.order_lines import line_chooser
from skybasket.loading.expressions.syntax import as_column
from skybasket.loading.names import LINE_PRICES, hints_at, plain_names, unaccented, usual
from skybasket.loading.questions import CURRENCY, EARNING, Doubt, Offer
from skybasket.loading.values.numbers import CURRENCY as CURRENCY_SIGNS

GROSS = "{quantity} * {price}"
MANY_LINES = 20  # Enough that a pattern in them is no accident.
MOST_UNITS = 12  # The median of a column that may be a quantity.


def unit_price(evidence: Evidence) -> dict[str, StagedColumn]:
    quantity, price = evidence.role("quantity"), evidence.role("price")
    return {"quantity": quantity, "price": price} if quantity and price else {}


def _priced(evidence: Evidence, cause: str, formulas: Mapping[str, str], gross: str, **columns: StagedColumn) -> Doubt:
    """`gross` says when quantity x price would be right after all."""
    if not evidence.guessed("price"):
        return Doubt(EARNING, cause)
    columns |= unit_price(evidence)
    offers = [evidence.utility(formula, effect, columns) for formula, effect in formulas.items()]
    return Doubt(EARNING, cause, [*offers, evidence.utility(GROSS, gross, columns, overrules=True)])


def grows(evidence: Evidence, figure: StagedColumn | None) -> bool:
    """Whether an item's figure rises in step with its quantity, and so is for the whole line."""
    if not figure or not evidence.quantity:
        return False
    found = evidence.growth(evidence.quantity, figure)
    return 2 * (found.growing if found.pairs >= 5 else found.proportional) > found.pairs


def another_column_disagrees(evidence: Evidence) -> Iterator[Doubt]:
    """A line total or a second price that is not quantity x price, beyond what rounding explains."""
    if not unit_price(evidence):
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
    if not (columns := unit_price(evidence)):
        return
    quantity, price = columns["quantity"], columns["price"]
    if grows(evidence, price):
        cause = f"An item's {price.name!r} grows with its quantity, as a line's total would."
        yield _priced(evidence, cause, {"{price}": "if it is the line's total"}, "if it is for one unit")
    elif usual(price.name) in plain_names(LINE_PRICES) and evidence.guessed("price"):
        has_several = evidence.session.rows(f"FROM ({evidence.lines}) WHERE abs(quantity_value) NOT IN (0, 1) LIMIT 1")
        if has_several and not evidence.growth(quantity, price).flat:
            offers = [
                evidence.utility("{price}", "if it is the line's total", columns),
                evidence.utility(GROSS, "if it is for one unit", columns),
            ]
            yield Doubt(EARNING, f"In some shops' exports, {price.name!r} is for all units of a line.", offers)


def return_is_a_gain(evidence: Evidence) -> Iterator[Doubt]:
    """A return with a minus on both its quantity and its price, or on its quantity alone beside a line's total.

    Taking back a coupon has two as well, and rightly so.
    """
    quantity, money = evidence.quantity, evidence.role("price") or evidence.role("utility")
    if not (evidence.staged.figures.gains and quantity and money):
        return
    if money.staged == "utility" and evidence.earning.kind != "revenue":
        return
    coupons = f"SELECT item FROM ({evidence.lines}) WHERE sold > 0 AND {money.value} < 0"
    is_doubled = "price_value < 0" if money.staged == "price" else "true"
    gains = f"FROM ({evidence.lines}) WHERE sold < 0 AND amount > 0 AND {is_doubled} AND item NOT IN ({coupons})"
    if not (count := evidence.figures(gains, lines="count(*)").lines):
        return
    cause = f"{quantity.name!r} is negative on {counted(count, 'line')} whose {money.name!r} would make a gain of it."
    plain_formula = GROSS if money.staged == "price" else "{price}"
    columns = {"quantity": quantity, "price": money}
    offers = [
        evidence.utility(
            f"if({{quantity}} < 0, -abs({plain_formula}), {plain_formula})", "if those are returns", columns
        ),
        evidence.utility(plain_formula, "if they are gains", columns, overrules=True),
    ]
    yield Doubt(EARNING, cause, offers if evidence.guessed(money.staged) else ())


def _amount(evidence: Evidence) -> StagedColumn | None:
    """The column that was taken for what a line earns, unless its name says just that."""
    column = evidence.guessed("utility")
    return column if column and plain(column.name) != "utility" else None


def amount_is_for_one_unit(evidence: Evidence) -> Iterator[Doubt]:
    amount, quantity = _amount(evidence), evidence.quantity
    if not amount or not quantity or evidence.role("quantity"):
        return
    found, columns = evidence.growth(quantity, amount), {"quantity": quantity, "amount": amount}
    if found.flat >= 2 and 2 * found.flat > found.pairs:
        offers = [
            evidence.utility("{quantity} * {amount}", "if it is for one unit", columns),
            evidence.utility("{amount}", "if it is for the whole line", columns, overrules=True),
        ]
        yield Doubt(EARNING, f"An item's {amount.name!r} stays the same whatever its {quantity.name!r}.", offers)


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
        columns = {"margin": margin} | ({"sales": sales[0]} if sales else {})
        of_sales = "{sales} * {margin} / 100" if is_percent and not found.signs else "{sales} * {margin}"
        offers = []
        if sales:
            offers.append(evidence.utility(of_sales, "if it is a rate", columns))
            offers.append(evidence.utility("{sales}", "for revenue", columns))
        if not found.signs:
            offers.append(evidence.utility("{margin}", "if it is an amount", columns, overrules=bool(sales)))
        yield Doubt(EARNING, f"{margin.name!r} looks like a rate, not an amount of money.", offers)


def revenue_is_the_orders(evidence: Evidence) -> Iterator[Doubt]:
    """A join of orders and their lines repeats the order's total on each line. The less a name says that it is a
    line's, the fewer orders it takes to ask."""
    amount, is_guess = _amount(evidence), "utility" in evidence.request.guessed
    if not amount or not (is_guess or hints_at("total", amount.name)):
        return
    is_vague = is_guess or usual(amount.name) in ("total", "totalamount", "subtotal", "gesamt", "summe", "totale")
    found = evidence.measure("per_order", lines=evidence.sample, figure=amount.value)
    if found.values >= (1 if is_vague else 2) and found.level > 0.95 * found.orders:
        shared, columns = "{amount} / count({amount}) OVER (PARTITION BY {order})", {"amount": amount}
        offers = [
            evidence.utility(shared, "to share it among the order's lines", columns),
            evidence.utility("{amount}", "if it is each line's own", columns, overrules=True),
            Offer({"count": True}, "to count items instead"),
        ]
        cause = f"{amount.name!r} is the same on all lines of an order, as the order's total would be."
        yield Doubt(EARNING, cause, offers)


def cost_is_unused_or_the_lines(evidence: Evidence) -> Iterator[Doubt]:
    """Revenue is a fair answer, and a --cost is the user's choice, so this is only ever a note."""
    given = evidence.role("cost")
    for cost in [given] if given else evidence.hints("cost"):
        if evidence.quantity and not grows(evidence, cost):
            if not given:
                yield Doubt(EARNING, f"For profit, add {pasted({'cost': cost.name})}, if that is a unit's cost.")
        else:
            revenue = [evidence.role(role) for role in (("quantity", "price") if unit_price(evidence) else ["utility"])]
            formula = f"{' * '.join(as_column(column.name) for column in revenue if column)} - {as_column(cost.name)}"
            yield Doubt(EARNING, f"{cost.name!r} seems to be the line's. For profit: {pasted({'utility': formula})}")


def money_has_another_name(evidence: Evidence) -> Iterator[Doubt]:
    """Items are counted without being told only if no column could be money. One of 0 and 1 could not."""
    for column in evidence.hints("money") if evidence.earning.is_implied else ():
        bare = f"regexp_replace({column.text}, {literal(CURRENCY_SIGNS)}, '')"
        found = evidence.figures(
            evidence.sample,
            cells=f"count({column.text})",
            flags=f"bool_and({column.text} IN ('0', '1', '0.0', '1.0'))",
            numbers=rf"count(*) FILTER (regexp_full_match({bare}, '[^\pL]*\d[^\pL:/]*([eE][-+]\d+)?'))",
        )
        if 2 * found.numbers > found.cells and not found.flags:
            raise MissingColumns(evidence.source, line_chooser(evidence.options), ["utility"])
    yield from ()


def quantity_has_another_name(evidence: Evidence) -> Iterator[Doubt]:
    """A price is taken for what a line earns only if no column could be a quantity."""
    if not (evidence.earning.is_for_one_unit and (price := evidence.role("utility"))):
        return
    for column in evidence.hints("money"):
        value = column.value
        found = evidence.figures(
            evidence.with_numbers(evidence.sample, column),
            fits=f"2 * count({value}) > count(*) AND median({value}) <= {MOST_UNITS} "
            f"AND bool_or({value} NOT IN (0, 1)) AND 2 * count(*) FILTER ({value} % 1 = 0) > count({value})",
        )
        if found.fits:
            offers = [
                Offer({"quantity": column.name, "price": price.name}, "if it is the quantity", is_guess=True),
                Offer({"utility": price.name}, "if that is what the whole line earns", is_guess=True),
            ]
            yield Doubt(EARNING, f"No column is clearly the quantity, and {column.name!r} could be.", offers)


def currencies_differ(evidence: Evidence) -> Iterator[Doubt]:
    for column in evidence.hints("currency"):
        [(codes,)] = evidence.session.rows(
            f"SELECT list_sort(list_distinct(list({column.text}))) "
            f"FROM (SELECT DISTINCT {column.staged} FROM ({evidence.lines}))"
        )
        if len({unaccented(plain(code)) for code in codes or ()}) < 2:
            continue
        cause = f"{column.name!r} has several values, such as {codes[0][:20]!r} and {codes[1][:20]!r}."
        role = "price" if evidence.role("price") else "utility"
        if not (money := evidence.guessed(role)):
            yield Doubt(CURRENCY, cause)
            continue
        offers = [
            evidence.only(f"{as_column(column.name)} = {literal(code)}", "to keep that one") for code in codes[:5]
        ]
        as_one = Offer({role: money.name}, "if all amounts are in one currency", overrules=True)
        yield Doubt(CURRENCY, cause, offers if evidence.earning.is_known else [*offers, as_one])
