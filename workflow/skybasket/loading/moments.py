"""Days and times in the spellings that exports have."""

from __future__ import annotations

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
