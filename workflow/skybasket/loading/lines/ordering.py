"""Text is ordered by its letters, so that 10 comes before 9. Numbers, dates and times must not be."""

import copy
from collections.abc import Sequence
from typing import Literal, NamedTuple

from skybasket.common.sqltext import literal
from skybasket.loading import dates
from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.expressions.syntax import Node
from skybasket.loading.questions import SPELLING, Doubt, Offer, Question
from skybasket.loading.values.numbers import CURRENCY
from skybasket.store.session import Session

Order = Literal["text", "number", "date", "time"]
CASTS = {
    "number": "rtrim(it, '%')::DECIMAL(36, 12) * CASE WHEN ends_with(it, '%') THEN 0.01 ELSE 1 END",
    **dates.CASTS,
}
DATE_KINDS = " ".join(
    f"WHEN regexp_full_match(text, {literal(pattern)}) THEN '{kind}'" for kind, pattern in dates.KINDS.items()
)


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
    queries = (session.sql("load/shapes", texts=one, dates=DATE_KINDS, currency=literal(CURRENCY)) for one in tables)
    operands = [[Shape(*row) for row in session.rows(query)] for query in queries]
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
    cause = f"{expression.option} would order values of different kinds as text: {examples}. Cast them."
    raise Question(Doubt(SPELLING, cause, offers))


def _with(expression: Expression, operands: Sequence[Node], template: str) -> dict[str, str]:
    """The option, with some of its operands rewritten."""
    tree, copies = copy.deepcopy((expression.tree, operands))
    for operand in copies:
        syntax.rewrite(operand, template)
    return {expression.option.removeprefix("--").replace("-", "_"): syntax.write(tree, renamed=False)}


def _ask_for_format(
    session: Session, expression: Expression, texts: Sequence[Node], tables: Sequence[str], example: str
) -> Question:
    formats = dates.FORMATS
    fits = session.row("SELECT " + ", ".join(f"try_strptime($text, {literal(one)})" for one in formats), text=example)
    offers = []
    for format, moment in zip(formats, fits, strict=True):
        if moment is None or moment.year < 1000:
            continue
        # A literal may leave out the time, or be written year first.
        days = (format.removesuffix(clock) for clock in dates.CLOCKS[1:] if format.endswith(clock))
        shorter = [format, *days, "%Y-%m-%d"]
        for ways in (literal(format), f"[{', '.join(map(literal, dict.fromkeys(shorter)))}]"):
            unread = f"text GLOB '*[0-9]*' AND try_strptime(text, {ways}) IS NULL"
            if not any(session.rows(f"FROM ({table}) WHERE {unread} LIMIT 1") for table in tables):
                options = _with(expression, texts, f"strptime(it, {ways})")
                offers.append(Offer(options, f"if {example} is {moment.day} {moment:%B %Y}"))
                break
    cause = (
        f"{expression.option} would compare dates such as {example!r} as text, which is not their order. Name their "
        "format, as in strptime(day, '%d/%m/%Y')."
    )
    return Question(Doubt(SPELLING, cause, offers))
