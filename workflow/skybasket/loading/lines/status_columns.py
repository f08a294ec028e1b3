"""Reads a load's status columns, and what each of their values means."""

from collections.abc import Sequence
from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading import dates, statuses
from skybasket.loading.columns.layout import StatusColumn
from skybasket.loading.lines.record import Lines
from skybasket.loading.names import NO_IDS, usual
from skybasket.loading.status_words import FALSE, Kind
from skybasket.loading.statuses import FLAGS, MARKS, Verdict
from skybasket.store.session import Session

MOST_READ = 1000  # Of a column's values, the commonest first.
COUNTS = ("returned", "refunded", "return")  # A 1 in these may be one unit of several.


class Status(NamedTuple):
    """A status column, with what each of its values means."""

    name: str
    staged: str
    kind: Kind
    text: str  # SQL.
    verdicts: dict[str, Verdict]
    answers: dict[str, Verdict]  # What --status says, now or for earlier lines.
    has_only_returns: bool  # --where keeps nothing else, so they are wanted as they are written.

    def values(self, verdict: Verdict) -> list[str]:
        return [value for value, its in self.verdicts.items() if its is verdict]

    def has(self, values: Sequence[str]) -> str:
        """As a condition."""
        listed = ", ".join(map(literal, values))
        return f"coalesce(is_whole AND {self.text} IN ({listed}), false)" if values else "false"

    def says(self, verdict: Verdict) -> str:
        return self.has(self.values(verdict))


def read_statuses(session: Session, lines: Lines) -> list[Status]:
    columns = lines.raw.statuses
    return [_read(session, lines, staged, column) for staged, column in columns.items()]


def _read(session: Session, lines: Lines, staged: str, column: StatusColumn) -> Status:
    name, text, table, export = (
        lines.raw.title(staged),
        _text_of(staged, column.kind),
        lines.table.name,
        lines.raw.layout.export,
    )
    counts = session.rows(
        f"SELECT {text} AS value, sum(lines) FROM (SELECT {staged}, count(*) AS lines FROM {table} "
        f"WHERE is_whole GROUP BY {staged}) GROUP BY value ORDER BY 2 DESC, value LIMIT {MOST_READ}"
    )
    values = [value for value, _ in counts if value is not None]
    has_blanks, kind = len(values) < len(counts), column.kind
    if kind is Kind.VOID_MARK and not has_blanks and not lines.request.continued:
        kind = Kind.RETURN_MARK  # If every order has a day of cancellation, that may be a deadline.
    given = [*(export.statuses if export else ()), *lines.request.statuses]
    answers = statuses.answers_for(
        name, given, takes_yes_and_no=kind not in FLAGS or len(lines.raw.layout.statuses) == 1
    )
    verdicts = statuses.verdicts(kind, values, answers)
    if "1" in values and "1" not in answers and set(values) <= {"0", "1"}:
        of_several = f"FROM {table} WHERE {text} = '1' AND abs(sold) > 1 AND {lines.valuation.has_quantity} LIMIT 1"
        if usual(name) == "refund" or (usual(name) in COUNTS and session.rows(of_several)):
            verdicts["1"] = Verdict.UNCLEAR
    has_only_returns = False
    if column.is_filtered:  # The user has chosen the lines. Returns among sales still count against those.
        has_only_returns = not has_blanks and set(verdicts.values()) == {Verdict.RETURN}
        if lines.request.continued:
            has_only_returns = lines.request.remembered.has_only_returns
        returns = [] if has_only_returns else [value for value, its in verdicts.items() if its is Verdict.RETURN]
        verdicts = dict.fromkeys(verdicts, Verdict.SALE) | dict.fromkeys(returns, Verdict.RETURN)
    return Status(name, staged, column.kind, text, verdicts, answers, has_only_returns)


def _text_of(staged: str, kind: Kind) -> str:
    text = f"{staged}::VARCHAR"
    if kind not in MARKS:
        return f"CASE WHEN {text} NOT IN ({', '.join(map(literal, NO_IDS))}) THEN {text} END"
    blanks = {word.lower() for word in (*NO_IDS, *dates.NO_TIMES, *FALSE)}
    is_filled = f"lower({text}) NOT IN ({', '.join(map(literal, sorted(blanks)))}) AND NOT {dates.stands_in(text)}"
    return f"CASE WHEN {is_filled} THEN '{statuses.FILLED}' END"


def unused_answers(lines: Lines, columns: Sequence[Status]) -> list[str]:
    """Notes on what --status says of values that no line has. That may be a slip, or just a quiet night."""
    given = lines.request.options.status
    if given and not columns:
        raise InputError(
            f"--status {given[0]!r} needs a status, and {lines.raw.sources[0].name} has no column that is known as "
            f"one. Name the column before the value, as in {f'Stage:{given[0]}'!r}."
        )

    def is_used(text: str) -> bool:
        values = ((statuses.answers_for(one.name, [text]), map(statuses.key_of, one.verdicts)) for one in columns)
        return any(not answer.keys().isdisjoint(["*", *own]) for answer, own in values)

    unused = [] if lines.request.continued else [text for text in given if not is_used(text)]
    return [f"No line has the status of --status {text!r}." for text in unused]


def answers_to_remember(lines: Lines, columns: Sequence[Status]) -> list[str]:
    """A column that was found by its values is named, since a batch may have those values in another."""
    found = [
        f"{column.name}:{value}={column.verdicts[value].name.lower()}"
        for column in columns
        for value in column.verdicts
        if column.kind is Kind.OTHER and statuses.key_of(value) in column.answers
    ]
    return list(dict.fromkeys([*found, *lines.request.statuses]))
