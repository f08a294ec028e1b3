"""Opens all that a load reads: its lines, and any profit table, catalog and taxonomy."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from pathlib import Path

from skybasket.common.progress import Progress
from skybasket.common.version import __version__
from skybasket.loading import catalog, context, earlier, layout, shapes
from skybasket.loading.origin import Input, Origin, side_origin
from skybasket.loading.sources.base import Reading
from skybasket.loading.taxonomy import Taxonomy
from skybasket.spec.options import ReadOptions
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


class Inputs:
    """`before` is the dataset that the lines continue."""

    def __init__(
        self, origin: Origin, options: ReadOptions, before: Dataset | None, folder: Path, progress: Progress
    ) -> None:
        self.options, self.levels = options, list(context.levels_of(options, before))
        chooser, shape = layout.line_chooser(options), shapes.shape_asked(options)
        reading = Reading(
            folder,
            progress,
            score=shapes.matrix_score if shape == "matrix" else chooser.score,
            enough=2 if options.count else 3,
            encoding=options.encoding,
            delimiter=options.delimiter,
            sheet=options.sheet,
            shape=shape,
            has_ids=shape == "baskets" and bool(options.transaction),
            expects_baskets=bool(before and before.batches and before.is_count),
        )
        self.lines = Input(
            origin, reading, lambda source: layout.line_layout(source, chooser, options, before),
            lambda source: shapes.as_lines(source, chooser, options),
        )  # fmt: skip
        reading = replace(reading, enough=2, delimiter=None, shape="lines", has_ids=False)
        self.profits = self.catalog = None
        if options.profits is not None:
            finder = layout.profit_chooser(options)
            self.profits = Input(
                side_origin(options.profits, origin.place.url),
                replace(reading, score=finder.score, sheet=options.profit_sheet),
                lambda source: layout.profit_layout(source, finder),
            )
        if options.catalog is not None:
            own = [
                one.columns[its.roles["item"]] for one, its in zip(self.lines.sources, self.lines.layouts, strict=True)
            ]
            lister = catalog.catalog_chooser(options, own[0] if own else options.item, self.levels)
            self.catalog = Input(
                side_origin(options.catalog, origin.place.url),
                replace(reading, score=lister.score, sheet=options.catalog_sheet),
                lambda source: catalog.catalog_layout(source, lister, self.levels),
            )
        self.taxonomy = Taxonomy(options.taxonomy, reading) if options.taxonomy else None
        self.tables = [one for one in (self.lines, self.profits, self.catalog) if one]

    def connect(self, session: Session) -> None:
        """Open those that are in the database itself."""
        for table in self.tables:
            table.connect(session)
        catalog.check_columns(self.lines, self.catalog, self.options)

    @property
    def paths(self) -> list[str]:
        own = [path for table in self.tables for source in table.sources for path in source.files]
        return own + (self.taxonomy.file.paths if self.taxonomy else [])

    def fingerprint(self) -> str | None:
        """What tells, without reading them, that files would load as before. An expression that calls a function or
        has a subquery may depend on more than the files."""
        options = self.options
        files = [(source.origin, source.digest) for table in self.tables for source in table.sources]
        files += [(self.taxonomy.file.origin, self.taxonomy.file.digest)] if self.taxonomy else []
        texts = (options.where or "", *options.group, options.utility or "", *options.transaction, options.time or "")
        if not all(digest for _, digest in files) or re.search(
            r"(?i)\w\s*\(|select|from|current_|localtime", " ".join(texts)
        ):
            return None
        return hashlib.sha256(repr((__version__, files, earlier.recorded(options))).encode()).hexdigest()
