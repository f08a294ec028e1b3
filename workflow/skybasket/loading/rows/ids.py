"""A program that holds ids as floats writes 456 as 456.0. Such an id must be the same in every file and batch."""

from skybasket.loading.rows.table import RawTable
from skybasket.loading.sources.base import Source
from skybasket.store.session import Session

FLOAT = r"(0|[1-9]\d*)\.0"
ROUNDED = r"\d([.,]\d+)?[Ee]\+\d\d"  # As a spreadsheet saves a long number, and as a float shows one.


def as_whole(text: str) -> str:
    """SQL for the text with 456.0 as 456, whatever else is known."""
    return rf"CASE WHEN ends_with({text}, '.0') THEN regexp_replace({text}, '^(\d+)\.0$', '\1') ELSE {text} END"


def comparable(item: str, merge_case: bool) -> str:
    """SQL for an item's id as it is matched with others. An accent may be written as a character of its own."""
    composed = f"nfc_normalize({item}::VARCHAR)"
    return f"lower({composed})" if merge_case else composed


class Speller:
    """Gives one role's ids the spelling that the `stored` ids or an earlier source have for them.

    Any other id such as 456.0 is meant as typed, unless all ids of a text column are like it.
    """

    def __init__(self, session: Session, role: str, stored: str | None, sources: int) -> None:
        self.session, self.role, self.stored, self.sources = session, role, stored, sources
        # Kept up to date, so that no source has to scan all those before it.
        self.knows_floats = stored is not None and self._has_floats(stored)

    def _has_floats(self, ids: str) -> bool:
        floats = f"FROM ({ids}) WHERE ends_with(id, '.0') AND regexp_full_match(id, '{FLOAT}')"
        return bool(self.session.rows(f"{floats} LIMIT 1"))

    def _ids(self, table: str, index: int) -> tuple[str, str]:
        """Queries of one source's ids, and of those known before it."""
        ids = f"SELECT {self.role} AS id FROM {table}"
        known = f"{ids} WHERE source < {index}" + (f" UNION ALL {self.stored}" if self.stored else "")
        return f"{ids} WHERE source = {index}", known

    def see(self, table: RawTable, index: int, source: Source) -> None:
        """Respell a source that was just added to the table."""
        session, (own, known) = self.session, self._ids(table.name, index)
        has_others = self.stored or self.sources > 1
        if source.is_numbered:  # Its ids stay as they are, but later sources follow them.
            self.knows_floats = self.knows_floats or (self.sources > 1 and self._has_floats(own))
            return
        others = f"FROM ({own}) WHERE NOT regexp_full_match(id, '{FLOAT}') LIMIT 1"
        all_floats = source.is_text and not session.rows(others)
        if all_floats or self.knows_floats or (has_others and self._has_floats(own)):
            own, known = self._ids(table.writable(), index)
            session.execute(
                session.sql("load/respell", table=table.name, role=self.role, source=index, own=own, known=known),
                all_floats=all_floats,
            )
            self.knows_floats = self.knows_floats or self._has_floats(own)
