"""Keeps what was really sold: leaves out the lines that never were sales, and makes returns negative."""

from collections.abc import Sequence
from dataclasses import replace

from skybasket.common.jsontext import plain_decimal
from skybasket.common.sqltext import literal
from skybasket.common.wording import counted
from skybasket.loading import statuses
from skybasket.loading.lines.record import LeftOut, Lines
from skybasket.loading.lines.status_columns import Status, answers_to_remember, read_statuses, unused_answers
from skybasket.loading.names import NOT_SET
from skybasket.loading.questions import SOLD, Doubt, Offer, Question
from skybasket.loading.status_words import Kind, Word
from skybasket.loading.statuses import FLAGS, MARKS, Verdict
from skybasket.store.session import Session

OF_DOCUMENTS = (Kind.DOCUMENT, Kind.EVENT, Kind.TYPE, Kind.RETURN_FLAG)


def keep_sales(session: Session, lines: Lines) -> Lines:
    columns = read_statuses(session, lines)
    lines = replace(
        lines.noting(*unused_answers(lines, columns)),
        statuses=answers_to_remember(lines, columns),
        has_only_returns=any(column.has_only_returns for column in columns),
    )
    lines = _turn_returns(session, lines, columns)
    columns = [_unless_reversed(session, lines, column) for column in columns]
    lines = _leave_out_voids(session, lines, columns)
    if columns and lines.request.files_may_overlap and len(lines.raw.sources) > 1:
        # A copy may differ only in `paid` and `shipped`.
        session.execute(session.sql("load/drop_redelivered", staged=lines.table.name, line="item, amount"))
        lines = lines.recounted(session)
    if lines.raw.layout.export and lines.raw.layout.export.has_rows_without_orders:
        has_none = f"is_whole AND coalesce(transaction::VARCHAR, '{NOT_SET}') = '{NOT_SET}'"
        lines = _leave_out(session, lines, has_none, "'no order'")
    for column in columns:
        if doubt := _unclear_values(session, lines, column, columns):
            raise Question(doubt)  # Its answer may leave out the lines of the others.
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


def _leave_out(session: Session, lines: Lines, condition: str, reason: str) -> Lines:
    """`reason` is SQL."""
    table = lines.table.writable()
    gone = session.temporary(f"SELECT amount, {reason} AS reason FROM {table} WHERE {condition}")
    session.execute(f"DELETE FROM {table} WHERE {condition}")
    sums = session.rows(
        f"SELECT reason, count(*), coalesce(sum(amount), 0) FROM {gone} GROUP BY reason ORDER BY 2 DESC, reason"
    )
    left_out = [LeftOut(reason, count, amount * lines.unit) for reason, count, amount in sums]
    return replace(lines.recounted(session), left_out=[*lines.left_out, *left_out])


def _leave_out_voids(session: Session, lines: Lines, columns: Sequence[Status]) -> Lines:
    if not (voiding := [column for column in columns if column.values(Verdict.VOID)]):
        return lines
    # A return may itself be flagged as void, be a draft, or fail.
    flags = [
        column.has([one for one in column.values(Verdict.VOID) if column.kind in FLAGS or _never_happened(one)])
        for column in voiding
    ]
    voided = session.temporary(
        session.sql(
            "load/voided_lines",
            staged=lines.table.writable(),
            marked=_any_says(voiding, Verdict.VOID),
            negative=_is_negative(lines),
            flagged=f"({' OR '.join([*flags, _any_says(columns, Verdict.RETURN)])})",
        )
    )
    if len(lines.raw.sources) > 1:  # An earlier export may have the same line, from before it was cancelled.
        table = lines.table.name
        session.execute(
            f"INSERT INTO {voided} SELECT own.source, own.line FROM {table} AS own SEMI JOIN "
            f"(FROM {table} SEMI JOIN {voided} USING (source, line)) AS later ON own.source < later.source "
            "AND (own.transaction, own.item, own.amount) = (later.transaction, later.item, later.amount)"
        )
    reasons = (f"WHEN {one.says(Verdict.VOID)} THEN {literal(f'{one.name} is ')} || {one.text}" for one in voiding)
    reason = f"CASE {' '.join(reasons)} ELSE 'belongs to one of those' END"
    return _leave_out(session, lines, f"(source, line) IN (SELECT (source, line) FROM {voided})", reason)


def _never_happened(value: str) -> bool:
    return statuses.word_of(value) not in (Word.UNDONE, Word.CANCELLED)


def _unless_reversed(session: Session, lines: Lines, column: Status) -> Status:
    """Some programs mark a sale as refunded, and also write a negative order for it. Only one of the two may count.

    A few such twins may be chance, since an item has few prices. If most orders have one, that is how it is written.
    """
    verdicts = dict(column.verdicts)
    for value in column.values(Verdict.VOID) if lines.figures.negative else ():
        if _never_happened(value) or statuses.key_of(value) in column.answers:
            continue
        table = lines.table.writable()
        twins = session.temporary(session.sql("load/mirrored", staged=table, marked=column.has([value])))
        if not session.value(f"SELECT avg(has_twin::INTEGER) > 0.5 FROM {twins}"):
            continue
        if statuses.word_of(value) is Word.UNDONE:
            own = f"{column.has([value])} AND transaction IN (SELECT transaction FROM {twins} WHERE has_twin)"
            session.execute(f"UPDATE {table} SET {column.staged} = NULL WHERE {own}")
        else:
            verdicts[value] = Verdict.UNCLEAR
    return column._replace(verdicts=verdicts)


def _turn_returns(session: Session, lines: Lines, columns: Sequence[Status]) -> Lines:
    """Some programs write a return with a minus, and some leave that to its type."""
    if not any(column.values(Verdict.RETURN) for column in columns):
        return lines
    table, earning, has_quantity = lines.table.writable(), lines.rows.inputs.earning, lines.valuation.has_quantity
    returns = session.temporary(
        session.sql(
            "load/turned_returns",
            staged=f"({lines.valuation.with_revenue(f'FROM {table}')})",
            marked=_any_says(columns, Verdict.RETURN),
            is_profit=earning.kind == "profit",
            has_quantity=has_quantity,
        )
    )
    sold = "coalesce(-abs(sold), -1)"
    if not has_quantity:
        sold = "least(-abs(sold), -0.001)"  # Even a free item can be returned.
        session.execute(f"UPDATE {table} SET sold = greatest(amount, 0) WHERE sold IS NULL")
    amount = "amount" if lines.is_count else "CASE WHEN turns THEN -amount ELSE amount END"
    session.execute(
        f"UPDATE {table} AS own SET amount = {amount}, sold = {sold} FROM {returns} AS returned "
        "WHERE own.source = returned.source AND own.line = returned.line"
    )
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
    is_code = not any(map(statuses.word_of, values)) and column.kind not in (*MARKS, *FLAGS)
    knows_a_code = any(its is Verdict.SALE and not statuses.word_of(value) for value, its in column.answers.items())
    if not values or (len(values) == 1 and is_code and not has_sales and not knows_a_code):
        return None  # If all sales have one code, that is the code of a sale.

    def offer(effect: str, first: str, rest: str) -> Offer:
        is_plain = len(columns) == 1 and column.kind not in (*MARKS, *FLAGS, Kind.OTHER)
        prefix = "" if is_plain else f"{column.name}:"
        distinct = {statuses.key_of(value): value for value in values}.values()
        answers = [f"{prefix}{value}={rest if at else first}" for at, value in enumerate(distinct)]
        return Offer({"status": [*lines.request.options.status, *answers]}, effect)

    offers = [offer("if those were sold", "sale", "sale"), offer("to leave them out", "void", "void")]
    if column.kind is Kind.SALE_FLAG:
        offers.reverse()
    may_be_returns = column.kind in OF_DOCUMENTS or Word.RETURN in map(statuses.word_of, values)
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
