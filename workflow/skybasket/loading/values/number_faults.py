"""What can be wrong with a number column."""

from collections.abc import Sequence

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading.rows.faults import AMBIGUOUS, Fault, by_source
from skybasket.loading.rows.raw import Raw
from skybasket.loading.values.numbers import Number
from skybasket.store.session import Session


def is_word(number: str) -> str:
    """SQL for whether a number column's cell is neither a number nor empty."""
    return f"({number}_value IS NULL AND coalesce(trim({number}::VARCHAR), '') <> '')"


def number_faults(raw: Raw, numbers: Sequence[Number]) -> list[Fault]:
    faults = []
    for number in (one for one in numbers if not one.is_plain):
        value = f"coalesce(trim({number.role}::VARCHAR), '')"
        reason = f"CASE WHEN {number.role}_doubtful THEN {literal(AMBIGUOUS)} WHEN {value} = '' THEN 'has no value' "
        reason += (
            f"WHEN TRY_CAST({value} AS DOUBLE) BETWEEN 1e18 AND 1e308 THEN 'is over the limit' "
            "ELSE 'is not a number' END"
        )
        # An expression may allow for an empty cell.
        unread = f"{number.role}_units IS NULL" if number.role in raw.layout.roles else is_word(number.role)
        faults.append(Fault(unread, by_source(raw.column_name(number.role)), value, reason))
    return faults


def check_currency(session: Session, raw: Raw, numbers: Sequence[Number], rows: str) -> None:
    for number in numbers:
        if number.readings and session.value(f"SELECT min(currency) <> max(currency) FROM {number.readings}"):
            marks = session.value(
                f"SELECT list_sort(list_distinct(list(DISTINCT {number.role}_currency))) FROM ({rows}) "
                f"WHERE {number.role}_units IS NOT NULL"
            )
            if marks and len(marks) > 1:
                raise InputError(
                    f"Column {raw.column_name(number.role)[0]!r} mixes the currencies {', '.join(marks)}, which "
                    "cannot be added up. Convert them, or keep one with --where on another column."
                )
