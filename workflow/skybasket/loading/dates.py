"""Days and times in the spellings that exports have. Every pattern for a date is here or in sql/load/moments.sql."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from skybasket.common.sqltext import literal
from skybasket.store.session import Session

ORDERS = {"day-first": "day_first", "month-first": "month_first", "year-first": "year_first"}
# Without an offset, which a cast would apply.
ISO = "CASE WHEN {0} LIKE '____-__-_____:__:__' OR {0} LIKE '____-__-__' THEN TRY_CAST({0} AS TIMESTAMP) END"
ZONE = r"(?: ?(?:Z|UTC|[A-Z]{1,4}T)\b)?(?: ?[-+]\d\d?(?::?\d\d)?\b)?(?: [A-Z]{1,4}T\b| UTC)?"
CLOCK = (
    r"(?:[ ,_@-]+(?:at |um |à )?|T|:|^)(\d\d?):(\d\d)(?::(\d\d?(?:[.,]\d+)?)?(?::\d{3})?)?"
    rf"(?: ?(?i:([ap])\.? ?m\b\.?|uhr|h\b))?{ZONE}"
)
# How their names start in English, German, French, Spanish, Italian, Dutch and Portuguese.
MONTHS = {
    "jan": "jan|jän|ene|gen", "feb": "f[eé][bv]", "mar": "m[aä]r|mr[zt]|maa", "apr": "a[pbv]r", "may": "ma[yig]|mei",
    "jun": "jun|juin|giu", "jul": "jul|juil|lug", "aug": "aug|ao[uû]|ago", "sep": "se[pt]", "oct": "o[cktu]t",
    "nov": "nov", "dec": "d[eé][cz]|dic",
}  # fmt: skip
FILLER = r"(mon|tue|wed|thu|fri|sat|sun)\pL*|\pL+(tag|woch)|st|nd|rd|th|of|de|er|年|月|日|년|월|일"
NO_TIMES = ("NaT", "0", "0000-00-00", "0000-00-00 00:00:00")
DATE = re.compile(r"\s*((19|20)\d\d([-/.])\d\d?\3\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\4(19|20)?\d\d)($|[ T])")
TIME_OF_DAY = r"(?i)([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[ap]m)?"

# What a text may be when an expression compares it by order. The first pattern that matches all of it counts.
KINDS = {
    "iso date": r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d[\d:.]* ?(Z|UTC|[-+]\d[\d:]*)?)?",
    "date": r"\d{4}[-/.]\d\d?[-/.]\d\d?([ T]\d\d?:\d\d[\d:.]*)?",
    "iso month": r"\d{4}-\d\d",
    "time": r"\d\d?:\d\d(:\d\d(\.\d+)?)?",
    "other date": (
        r"(?is)(\d\d?[/.-]\d\d?[/.-]\d\d(\d\d)?\b|\d\d?[ -]\pL{3,}[ -]\d\d|\pL{3,}\.? \d\d?, \d{4}).*"
        r"|\d\d?[/-]\d{4}|\d{4}[/-]\d\d?([/-]\d\d? .*[ap]m)?|\d\d?:[\d:]+ ?[ap]m"
        r"|(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?"
        r"|(nov|dec)(ember)?)([ -]\d+)?"
    ),
}
CASTS = {"date": r"regexp_replace(it, '^(\d{4})\.(\d+)\.', '\1-\2-')::TIMESTAMP", "time": "it::TIME"}
# Days that are not written year first. Two-digit years come first, since %Y would take them too.
DAY_FIRST, MONTH_FIRST = (
    [f"{first}{mark}{second}{mark}{year}" for year in ("%y", "%Y") for mark in "/.-"]
    for first, second in (("%d", "%m"), ("%m", "%d"))
)
NAMED_MONTHS = ["%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %Y", "%B %Y"]
CLOCKS = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"]
FORMATS = [day + clock for day in (*DAY_FIRST, *MONTH_FIRST, *NAMED_MONTHS) for clock in CLOCKS]


def dated(rows: Sequence[Sequence[Any]], width: int) -> list[int]:
    """The columns in which most of some rows have a date."""
    return [
        at
        for at in range(width)
        if 2 * sum(bool(DATE.match(str(row[at]))) for row in rows if len(row) > at) > len(rows)
    ]


def dated_types(types: Iterable[Any]) -> list[int]:
    """The columns whose type is a date, as DuckDB, Arrow, pandas or Polars name it."""
    return [at for at, kind in enumerate(types) if str(kind).lower().startswith(("date", "timestamp"))]


def readings(session: Session, texts: str) -> str:
    """A query that gives each `source` and `text` of another its moment in each of the `ORDERS`, or NULL."""
    months = " ".join(f"WHEN regexp_matches(word, '^({starts})') THEN '{name}'" for name, starts in MONTHS.items())
    return session.sql(
        "load/moments",
        texts=texts,
        iso=ISO.format("text"),
        clock=literal(CLOCK),
        filler=literal(FILLER),
        month=f"CASE {months} ELSE word END",
    )


def formatted(format: str) -> str:
    """SQL for `text` as a format says. One for the day alone also serves a text that has a time of day."""
    text = f"regexp_replace(text, {literal(f'{ZONE}$')}, '')" if re.search("%[zZ]", format) else "text"
    bare = literal(re.sub(r"\s*%[zZ]", "", format))
    day = f"try_strptime(trim(regexp_replace(text, {literal(CLOCK)}, ' ')), {bare})"
    clock = "coalesce(epoch(coalesce(day_first, month_first)::TIME), 0)"
    return f"coalesce(try_strptime({text}, {bare}), {day} + to_seconds({clock}))"


def with_clock(text: str, clock: str) -> str:
    """SQL for a day's text with the time of day from a column of its own, unless it has one."""
    day = rf"regexp_replace({text}, '[ T]00:00(:00)?$', '')"
    needs_it = f"regexp_full_match({clock}, {literal(TIME_OF_DAY)}) AND NOT contains({day}, ':')"
    return f"CASE WHEN {needs_it} THEN {day} || ' ' || {clock} ELSE {text} END"


def without_clock(text: str) -> str:
    return rf"regexp_replace({text}, '[ T,]+\d+:.*', '')"


def day_of(column: str, texts: Sequence[str]) -> str:
    """An expression for the day alone of a column that has these values. It is as short as they allow."""
    if any(re.search(r"\d:\d\d", text) for text in texts):
        is_iso = all(re.match(r"\d{4}-\d\d-\d\d", text) for text in texts)
        return f"{column}::DATE" if is_iso else without_clock(column)
    numbers = [float(text) for text in texts if re.fullmatch(r"\d+(\.\d+)?", text)]
    units = {1e13: 1_000_000, 1e11: 86_400_000, 1e8: 86_400}  # Of 20240131235959, and of Unix time.
    unit = next((unit for least, unit in units.items() if max(numbers, default=0) > least), 1)
    return f"floor({column} / {unit})" if unit > 1 or any(number % 1 for number in numbers) else column


def stands_in(text: str) -> str:
    """SQL for whether a text is one of the days that databases write for none."""
    years = "(0001|1753|1899|1900|1970|9999)"
    return rf"regexp_matches({text}, '{years}-\d\d-\d\d|\d[/.]{years}')"


def has_clock(text: str) -> bool:
    """Midnight is how a day alone is often written."""
    return bool(re.search(r"\d:\d\d", text)) and not re.search(r"[ T]0?0:00(:00)?$", text)
