"""An origin with its sources open and their columns chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.loading.columns.layout import Layout
from skybasket.loading.names import ITEM_NAMES, plain_names
from skybasket.loading.sources.base import Source
from skybasket.loading.sources.origin import Origin
from skybasket.loading.sources.tables import Query
from skybasket.store.session import Session


@dataclass(frozen=True)
class Table:
    """One that is in the database itself has no sources until it is `connected`."""

    origin: Origin
    choose: Callable[[Source], tuple[Source, Layout]]  # It may wrap a source of another shape.
    sources: Sequence[Source] = ()
    layouts: Sequence[Layout] = ()

    def of(self, opened: Sequence[Source]) -> Table:
        chosen = [self.choose(source) for source in opened]
        sources, layouts = [source for source, _ in chosen], [layout for _, layout in chosen]
        align(sources, layouts)
        for source, layout in chosen:
            # An order may be spread over several sources, and its recent line be in another.
            source.wanted = layout.window if len(chosen) == 1 else None
            source.fetch(list(layout.wants().values()))
        return replace(self, sources=sources, layouts=layouts)

    def connected(self, session: Session) -> Table:
        return self if self.sources else self.of([Query(session, self.origin.place.table, self.origin.place.query)])

    def without(self, digests: Sequence[str]) -> Table:
        """Without the files that have these digests, and with only the first of equal files."""
        own = [source.digest for source in self.sources]
        kept = [at for at, digest in enumerate(own) if digest not in (*digests, *own[:at])]
        return replace(self, sources=[self.sources[at] for at in kept], layouts=[self.layouts[at] for at in kept])


def _contents(source: Source, layout: Layout) -> tuple[str | None, str | None]:
    """What its utilities and its items are, where their names tell."""
    kind, item = layout.earning.kind if layout.earning else None, plain(source.columns[layout.roles["item"]])
    items = "item names" if item in plain_names(ITEM_NAMES) else None if item in ("item", "product") else "item ids"
    return {"profit": kind, "revenue": kind, "count": "no money"}.get(str(kind)), items


def align(sources: Sequence[Source], layouts: Sequence[Layout]) -> None:
    """Make sure that several sources offer the same columns. A label that one lacks is left out of it."""
    for source, layout in zip(sources, layouts, strict=True):
        for own, other in zip(_contents(source, layout), _contents(sources[0], layouts[0]), strict=True):
            if own and other and own != other:
                raise InputError(
                    f"{source.name} has {own} where {sources[0].name} has {other}, so they cannot be added up. "
                    "Give their columns the same names if they mean the same, or load them as two datasets."
                )
        ours, theirs = ({*each.roles, *each.mentioned} - {"label"} for each in (layout, layouts[0]))
        if ours != theirs:
            raise InputError(
                f"{source.name} and {sources[0].name} do not have the same columns: only one of them has "
                f"{', '.join(sorted(ours ^ theirs))}. Load one, then add the other with --append."
            )
