"""Bad rows: what makes one, and the message that stops a load."""

from collections.abc import Sequence
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.common.wording import counted
from skybasket.loading.names import FOOTER
from skybasket.loading.questions import SPELLING, Doubt, Offer, Question
from skybasket.loading.rows.raw import Raw
from skybasket.store.session import Session

SHOWN = 5
AMBIGUOUS = "can be read with a decimal point or a decimal comma"
FOOTER_INITIALS = tuple(b"gst")  # Testing for these spares most rows the pattern.


class Fault(NamedTuple):
    """Something that can be wrong with a row. Every field is SQL."""

    condition: str
    column: str
    value: str
    reason: str


def any_of(faults: Sequence[Fault]) -> str:
    return " OR ".join(f"({fault.condition})" for fault in faults)


def by_source(values: Sequence[str]) -> str:
    """SQL for the value that belongs to a row's source."""
    return f"[{', '.join(map(literal, values))}][source + 1]"


def common_faults(raw: Raw) -> list[Fault]:
    faults = [Fault("problem IS NOT NULL", "NULL", "excerpt", "problem")]
    for role in ("transaction", "item"):
        if role in raw.types or (role == "transaction" and raw.layout.key):
            faults.append(Fault(f"{role} IS NULL", by_source(raw.column_name(role)), "''", "'has no id'"))
    return faults


def list_rejects(session: Session, raw: Raw, rows: str, faults: Sequence[Fault], *more: str) -> str:
    """A table of the bad rows, each with its first fault and any `more` columns."""
    column, value, reason = (
        f"CASE {' '.join(f'WHEN {fault.condition} THEN {fault[part]}' for fault in faults)} END" for part in (1, 2, 3)
    )
    return session.temporary(
        f"SELECT DISTINCT ON (source, line) {by_source([source.name for source in raw.sources])} AS source_name, line, "
        f"{column} AS column_name, {value} AS value, {', '.join([f'{reason} AS reason', *more])} "
        f"FROM ({rows}) WHERE {any_of(faults)} ORDER BY source, line"
    )


def judge(session: Session, rejects: str, skip: bool) -> None:
    """Stop at bad rows, unless they may be skipped. An ambiguous number is never skipped."""
    ambiguous = f"reason = {literal(AMBIGUOUS)}"
    rows = session.rows(
        f"SELECT source_name, line, column_name, value, reason, count(*) OVER () FROM {rejects} "
        f"ORDER BY {ambiguous} DESC, source_name, line LIMIT {SHOWN}"
    )
    if not rows or (skip and rows[0][4] != AMBIGUOUS):
        return
    source, line, column, value, reason, count = rows[0]
    if reason == AMBIGUOUS:
        cause = (
            f"Column {column!r} of {source} is ambiguous: {value!r} on line {line} {AMBIGUOUS}, and the other "
            "values do not settle it. Say which with --decimal point or --decimal comma."
        )
        raise Question(Doubt(SPELLING, cause, [Offer({"decimal": mark}) for mark in ("point", "comma")]))
    shown = [
        f"  {source}, line {line}{f', column {column!r}' if column else ''}: {value[:80]!r} {reason}"
        for source, line, column, value, reason, _ in rows
    ]
    if count > len(rows):
        shown.append(f"  ... and {count - len(rows):,} more")
    raise InputError(
        f"{counted(count, 'bad row')}, so nothing was loaded:\n" + "\n".join(shown) + "\n"
        "Correct the data, or load the rest with --skip-bad-rows."
    )


def footer_fault(raw: Raw) -> Fault:
    """A row of totals. Most also lack an item. "Total" alone may well be a product, but is no transaction."""
    item = "item::VARCHAR"
    condition = (
        f"CASE WHEN ascii(transaction) BETWEEN 48 AND 57 THEN false "
        f"WHEN (ascii(transaction) | 32) BETWEEN 97 AND 122 AND (ascii(transaction) | 32) NOT IN {FOOTER_INITIALS} "
        "THEN false "
        f"WHEN regexp_matches(transaction, '[\\pL\\pN]') THEN regexp_full_match(transaction, {literal(FOOTER)}) "
        f"ELSE regexp_full_match({item}, {literal(FOOTER)}) END"
    )
    return Fault(
        condition, by_source(raw.column_name("transaction")), "transaction", "'is a footer, not a transaction'"
    )
