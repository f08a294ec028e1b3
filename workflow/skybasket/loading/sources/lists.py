"""A source whose item cell is a list."""

from collections.abc import Sequence

from skybasket.common.sqltext import literal, trimmed, unescaped
from skybasket.loading.sources.base import Source, Want
from skybasket.store.session import Session

# As in `2 x Soup`, `2x Soup` and `Soup (x2)`. A size, such as `2 x 4 plank` or `plank 2 x 4`, is part of the name.
TIMES = r"^\s*\d+ ?(?:[xX*] |×)\s*(\pL)|(\pL|\)) +(?:[x×] ?\d+|\([x×] ?\d+\))\s*$"


class Split(Source):
    """Gives each item a row of its own. If it `is_numbered`, each of the inner rows is a transaction."""

    def __init__(self, inner: Source, item: int, mark: str, is_numbered: bool) -> None:
        self.inner, self.item, self.mark, self.is_numbered = inner, item, mark, is_numbered
        self.wrap(inner)
        self.is_text, self.columns = inner.is_text, [*inner.columns, *["transaction"] * is_numbered]
        self.roles = {"item": item} | ({"transaction": len(inner.columns)} if is_numbered else {})

    def _inner(self, wants: Sequence[Want]) -> list[Want]:
        """The list stands in for each column that is made from it."""
        made = (self.item, len(self.inner.columns))
        return [Want(self.item, "any") if want.position in made else want for want in wants]

    def fetch(self, wants: Sequence[Want]) -> None:
        self.inner.fetch(self._inner(wants))

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        rows = self.inner.select(session, self._inner(wants))
        if self.inner.is_escaped:  # The apostrophe belongs to a whole cell, not to each item in it.
            cells = (f"c{index}" for index, want in enumerate(self._inner(wants)) if want.use != "number")
            rows = f"SELECT * REPLACE ({', '.join(f'{unescaped(one)} AS {one}' for one in cells)}) FROM ({rows})"
        cell = next(f"c{index}" for index, want in enumerate(wants) if want.position == self.item)
        items = f"{cell}::VARCHAR[]"
        if not session.types(rows)[cell].endswith("]"):
            text = trimmed(f"{cell}::VARCHAR")
            items = session.sql("load/list_items", text=text, mark=literal(self.mark))
        name = rf"regexp_replace(member, {literal(TIMES)}, '\1\2')"
        made = {self.item: name, len(self.inner.columns): "number"}
        replaced = (f"{made[want.position]} AS c{index}" for index, want in enumerate(wants) if want.position in made)
        members = f"unnest(CASE WHEN problem IS NULL THEN {items} ELSE [NULL] END)"
        return (
            f"SELECT * REPLACE ({', '.join(replaced)}) FROM (SELECT *, {members} AS member FROM "
            f"(SELECT *, dense_rank() OVER (ORDER BY line) AS number FROM ({rows}))) "
            f"WHERE problem IS NOT NULL OR {trimmed('member')} IS NOT NULL"
        )
