"""Keeps what was really sold: leaves out the lines that never were sales, and makes returns negative."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from skybasket.common.jsontext import plain_decimal
from skybasket.common.sqltext import literal
from skybasket.common.wording import counted
from skybasket.loading import dates, statuses
from skybasket.loading.lines.record import LeftOut, Lines
from skybasket.loading.names import NO_IDS, NOT_SET
from skybasket.loading.questions import SOLD, Doubt, Offer, Question
from skybasket.loading.statuses import Kind, Verdict
from skybasket.store.session import Session

MOST_READ = 1000  # Of a column's values, the commonest first.
MARKS = (Kind.VOID_MARK, Kind.RETURN_MARK)
OF_DOCUMENTS = (Kind.DOCUMENT, Kind.EVENT, Kind.TYPE, Kind.RETURN_FLAG)


class Status(NamedTuple):
    """A status column, with what each of its values means."""

    name: str
    kind: Kind
    text: str  # SQL.
    verdicts: dict[str, Verdict]
    is_answered: bool  # --status names one of its values, or has for earlier lines.

    def values(self, verdict: Verdict) -> list[str]:
        return [value for value, its in self.verdicts.items() if its is verdict]

    def says(self, verdict: Verdict) -> str:
        """As a condition."""
        values = ", ".join(map(literal, self.values(verdict)))
        return f"coalesce(is_whole AND {self.text} IN ({values}), false)" if values else "false"


def keep_sales(session: Session, lines: Lines) -> Lines:
    columns = _read_statuses(session, lines)
    if lines.raw.layout.export and lines.raw.layout.export.has_rows_without_orders:
        has_none = f"is_whole AND coalesce(transaction::VARCHAR, '{NOT_SET}') = '{NOT_SET}'"
    else:
        has_none = None
    lines = _leave_out_voids(session, lines, columns)
    if has_none and session.rows(f"FROM {lines.table.name} WHERE {has_none} LIMIT 1"):
        lines = _leave_out(session, lines, has_none, "'no order'")
    lines = _turn_returns(session, lines, columns)
    if doubts := [doubt for column in columns if (doubt := _unclear_values(session, lines, column, columns))]:
        raise Question(doubts[0])  # Its answer may leave out the lines of the others.
    if lines.is_count and lines.figures.unsold:
        pairs = f"SELECT (transaction, item) FROM {lines.table.name} WHERE is_line GROUP BY transaction, item"
        is_unsold = f"is_line AND (transaction, item) IN ({pairs} HAVING round(sum(sold), 6) <= 0)"
        lines = _leave_out(session, lines, is_unsold, "'returned, or a quantity of 0'")
    return lines


def _any_says(columns: Sequence[Status], verdict: Verdict) -> str:
    return f"({' OR '.join(column.says(verdict) for column in columns)})"


def _is_negative(lines: Lines) -> str:
    """A loss is no sign of a return."""
    return "(sold < 0)" if lines.rows.inputs.earning.kind == "profit" else "(sold < 0 OR amount < 0)"


def _read_statuses(session: Session, lines: Lines) -> list[Status]:
    raw, found = lines.raw, []
    given = [*(raw.layout.export.statuses if raw.layout.export else ()), *lines.request.statuses]
    for staged, column in {name: one for layout in raw.layouts for name, one in layout.statuses.items()}.items():
        name, text = raw.title(staged), _text_of(staged, column.kind)
        counts = session.rows(
            f"SELECT {text} AS value, sum(lines) FROM (SELECT {staged}, count(*) AS lines FROM {lines.table.name} "
            f"WHERE is_whole GROUP BY {staged}) GROUP BY value ORDER BY 2 DESC, value LIMIT {MOST_READ}"
        )
        values, answers = [value for value, _ in counts if value is not None], statuses.answers_for(name, given)
        kind = column.kind
        if kind is Kind.VOID_MARK and len(values) == len(counts) and not lines.request.continued:
            kind = Kind.RETURN_MARK  # If every order has a day of cancellation, that may be a deadline.
        verdicts = statuses.verdicts(kind, values, answers)
        if column.is_filtered:  # The user has chosen the lines. Returns among sales still count against those.
            has_sales = Verdict.SALE in verdicts.values() or len(values) < len(counts)
            verdicts = {value: its for value, its in verdicts.items() if its is Verdict.RETURN and has_sales}
        found.append(Status(name, column.kind, text, verdicts, is_answered=bool(answers)))
    return found


def _text_of(staged: str, kind: Kind) -> str:
    text = f"{staged}::VARCHAR"
    if kind not in MARKS:
        return f"CASE WHEN {text} NOT IN ({', '.join(map(literal, NO_IDS))}) THEN {text} END"
    blanks = {word.lower() for word in (*NO_IDS, *dates.NO_TIMES, *statuses.FALSE)}
    is_filled = f"lower({text}) NOT IN ({', '.join(map(literal, sorted(blanks)))}) AND NOT {dates.stands_in(text)}"
    return f"CASE WHEN {is_filled} THEN '{statuses.FILLED}' END"


def _leave_out(session: Session, lines: Lines, condition: str, reason: str) -> Lines:
    """`reason` is SQL."""
    table = lines.table.writable()
    gone = session.temporary(
        f"SELECT source, line, transaction, amount, {reason} AS reason FROM {table} WHERE {condition}"
    )
    session.execute(f"DELETE FROM {table} WHERE {condition}")
    sums = session.rows(
        f"SELECT reason, count(*), coalesce(sum(amount), 0) FROM {gone} GROUP BY reason ORDER BY 2 DESC, reason"
    )
    left_out = [LeftOut(reason, count, amount * lines.unit) for reason, count, amount in sums]
    earlier = f"UNION FROM {lines.voided}" if lines.voided else ""
    voided = session.temporary(f"(SELECT transaction FROM {gone} EXCEPT SELECT transaction FROM {table}) {earlier}")
    return replace(lines.recounted(session), left_out=[*lines.left_out, *left_out], voided=voided)


def _leave_out_voids(session: Session, lines: Lines, columns: Sequence[Status]) -> Lines:
    if not (voiding := [column for column in columns if column.values(Verdict.VOID)]):
        return lines
    marked = _any_says(voiding, Verdict.VOID)
    flags = [column.says(Verdict.VOID) for column in voiding if column.kind is Kind.VOID_FLAG]
    reversals = session.temporary(
        session.sql(
            "load/reversals",
            staged=lines.table.writable(),
            marked=marked,
            negative=_is_negative(lines),
            flagged=f"({' OR '.join([*flags, _any_says(columns, Verdict.RETURN)])})",
        )
    )
    reasons = (f"WHEN {one.says(Verdict.VOID)} THEN {literal(f'{one.name} is ')} || {one.text}" for one in voiding)
    condition = f"{marked} AND (source, line) NOT IN (SELECT (source, line) FROM {reversals})"
    return _leave_out(session, lines, condition, f"CASE {' '.join(reasons)} END")


def _turn_returns(session: Session, lines: Lines, columns: Sequence[Status]) -> Lines:
    """Some programs write a return with a minus, and some leave that to its type."""
    if not any(column.values(Verdict.RETURN) for column in columns):
        return lines
    table, earning = lines.table.writable(), lines.rows.inputs.earning
    turned = "-abs(amount)"
    if earning.kind == "count":
        turned = "amount"
    elif earning.kind == "profit":  # Taking back a sale at a loss is a gain.
        turned = f"CASE WHEN sold < 0 THEN amount ELSE {'-amount' if 'quantity' in earning.roles else turned} END"
    sold = "coalesce(-abs(sold), -1)"
    if not lines.valuation.has_quantity:
        sold = "least(-abs(sold), -0.001)"  # Even a free item can be returned.
        session.execute(f"UPDATE {table} SET sold = greatest(amount, 0) WHERE sold IS NULL")
    session.execute(f"UPDATE {table} SET amount = {turned}, sold = {sold} WHERE {_any_says(columns, Verdict.RETURN)}")
    return lines.recounted(session)


def _unclear_values(session: Session, lines: Lines, column: Status, columns: Sequence[Status]) -> Doubt | None:
    if not column.values(Verdict.UNCLEAR):
        return None
    found = session.rows(
        f"SELECT {column.text} AS value, count(*), coalesce(sum(amount), 0) FROM {lines.table.name} "
        f"WHERE {column.says(Verdict.UNCLEAR)} AND NOT coalesce({_is_negative(lines)}, false) "
        "GROUP BY value ORDER BY 2 DESC, value"
    )
    values = [value for value, _, _ in found]
    has_sales = bool(column.values(Verdict.SALE))
    is_code = not any(map(statuses.word_of, values)) and column.kind not in (*MARKS, Kind.SALE_FLAG)
    if not values or (len(values) == 1 and is_code and not has_sales and not column.is_answered):
        return None  # If all sales have one code, that is the code of a sale.

    def offer(effect: str, first: str, rest: str) -> Offer:
        is_shared = column.kind in MARKS or any(
            other is not column and not other.verdicts.keys().isdisjoint(values) for other in columns
        )
        prefix = f"{column.name}:" if is_shared else ""
        answers = [f"{prefix}{value}={rest if at else first}" for at, value in enumerate(values)]
        return Offer({"status": [*lines.request.options.status, *answers]}, effect)

    offers = [offer("if those were sold", "sale", "sale"), offer("to leave them out", "void", "void")]
    may_be_returns = column.kind in OF_DOCUMENTS or statuses.Word.RETURN in map(statuses.word_of, values)
    if has_sales and may_be_returns:
        offers.append(offer("if they are returns", "return", "return"))
    if not has_sales and len(values) > 1:
        offers.append(offer("to keep only the commonest", "sale", "void"))
        if may_be_returns:
            offers.append(offer("if the others are returns", "sale", "return"))
    sizes = (
        f"{value[:40]!r} on {counted(count, 'line')}"
        + ("" if lines.is_count else f" worth {plain_decimal(amount * lines.unit, ',')}")
        for value, count, amount in found
    )
    cause = f"{column.name!r} is {', '.join(sizes)}. --status says of each value if it is a sale, a return or void."
    return Doubt(SOLD, cause, offers)
