"""Text is ordered by its letters, so that 10 comes before 9. Numbers, dates and times must not be."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Literal, NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal
from skybasket.loading import syntax
from skybasket.loading.expressions import Expression
from skybasket.loading.numbers import CURRENCY
from skybasket.loading.questions import Offer, offered
from skybasket.loading.syntax import Node
from skybasket.store.session import Session

Order = Literal["text", "number", "date", "time"]
CASTS = {
    "number": "rtrim(it, '%')::DECIMAL(36, 12) * CASE WHEN ends_with(it, '%') THEN 0.01 ELSE 1 END",
    "date": r"regexp_replace(it, '^(\d{4})\.(\d+)\.', '\1-\2-')::TIMESTAMP",
    "time": "it::TIME",
}
# Days that are not written year first. Two-digit years come first, since %Y would take them too.
DAY_FIRST, MONTH_FIRST = (
    [f"{first}{mark}{second}{mark}{year}" for year in ("%y", "%Y") for mark in "/.-"]
    for first, second in (("%d", "%m"), ("%m", "%d"))
)
NAMED_MONTHS = ["%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]


class Shape(NamedTuple):
    """The values of one operand that look alike."""

    kind: str
    values: int
    example: str
    shortest: int
    longest: int


def order_of(session: Session, rows: str, expression: Expression, texts: Sequence[Node]) -> Order:
    """How the text operands of one comparison are meant, judging by all their values."""
    tables = [f"SELECT DISTINCT TRY({syntax.write(text)}) AS text FROM {rows}" for text in texts]
    operands = [
        [Shape(*row) for row in session.rows(session.sql("load/shapes", texts=table, currency=literal(CURRENCY)))]
        for table in tables
    ]
    if any(all(shape.kind == "word" for shape in shapes) for shapes in operands):
        return "text"
    shapes = [shape for shapes in operands for shape in shapes if shape.kind != "word"]
    kinds = {shape.kind for shape in shapes}
    widths = {width for shape in shapes if shape.kind == "digits" for width in (shape.shortest, shape.longest)}
    words = sum(shape.values for shapes in operands for shape in shapes if shape.kind == "word")
    if kinds == {"digits"} and len(widths) == 1:
        return "text"  # Both orders agree.
    if kinds <= {"digits", "number"} and words <= sum(shape.values for shape in shapes):
        return "number"
    if kinds <= {"iso date", "date"}:
        return "date"
    if kinds <= {"iso date", "iso month", "digits"} and widths <= {4}:
        return "text"
    if kinds == {"time"}:
        return "time"
    if odd := [shape for shape in shapes if shape.kind == "other date"]:
        raise _ask_for_format(session, expression, texts, tables, odd[0].example)
    offers = [Offer(_with(expression, texts, "it::VARCHAR"), "to order them as text")]
    if kinds <= {"digits", "number"}:
        offers.append(Offer(_with(expression, texts, "TRY_CAST(it AS DOUBLE)"), "as numbers; all else is NULL"))
    examples = ", ".join(dict.fromkeys(repr(shape.example[:40]) for shapes in operands for shape in shapes))
    raise InputError(
        f"{expression.option} would order values of different kinds as text: {examples}. Cast them.\n{offered(offers)}"
    )


def _with(expression: Expression, operands: Sequence[Node], template: str) -> dict[str, str]:
    """The option, with some of its operands rewritten."""
    tree, copies = copy.deepcopy((expression.tree, operands))
    for operand in copies:
        syntax.rewrite(operand, template)
    return {expression.option.removeprefix("--"): syntax.write(tree, renamed=False)}


def _ask_for_format(
    session: Session, expression: Expression, texts: Sequence[Node], tables: Sequence[str], example: str
) -> InputError:
    formats = [day + clock for day in (*DAY_FIRST, *MONTH_FIRST, *NAMED_MONTHS) for clock in CLOCKS]
    fits = session.row("SELECT " + ", ".join(f"try_strptime($text, {literal(one)})" for one in formats), text=example)
    offers = []
    for format, moment in zip(formats, fits, strict=True):
        if moment is None or moment.year < 1000:
            continue
        # A literal may leave out the time, or be written year first.
        shorter = [format, *(format.removesuffix(clock) for clock in CLOCKS[1:] if format.endswith(clock)), "%Y-%m-%d"]
        for ways in (literal(format), f"[{', '.join(map(literal, dict.fromkeys(shorter)))}]"):
            unread = f"text GLOB '*[0-9]*' AND try_strptime(text, {ways}) IS NULL"
            if not any(session.rows(f"FROM ({table}) WHERE {unread} LIMIT 1") for table in tables):
                options = _with(expression, texts, f"strptime(it, {ways})")
                offers.append(Offer(options, f"if {example} is {moment.day} {moment:%B %Y}"))
                break
    return InputError(
        f"{expression.option} would compare dates such as {example!r} as text, which is not their order. Name their "
        "format with strptime" + (f":\n{offered(offers)}" if offers else ", as in strptime(day, '%d/%m/%Y').")
    )
