"""Opens all that a load reads: its lines, and any profit table, catalog and taxonomy."""

import hashlib
import json
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from skybasket.common.version import __version__
from skybasket.loading.columns import context, products, shapes
from skybasket.loading.columns.earning import Earning
from skybasket.loading.columns.layout import Layout
from skybasket.loading.columns.order_lines import line_chooser, line_layout
from skybasket.loading.columns.tables import Table
from skybasket.loading.names import kind_of_money
from skybasket.loading.request import Request, recorded
from skybasket.loading.sources.base import Reading, Source
from skybasket.loading.sources.origin import side_origin
from skybasket.loading.sources.taxonomy import Taxonomy
from skybasket.store import datasets
from skybasket.store.provenance import Meaning
from skybasket.store.session import Session


@dataclass(frozen=True)
class Inputs:
    request: Request
    lines: Table
    profits: Table | None
    catalog: Table | None
    taxonomy: Taxonomy | None
    levels: list[str]

    @property
    def tables(self) -> list[Table]:
        return [one for one in (self.lines, self.profits, self.catalog) if one]

    @property
    def source(self) -> str:
        """As `mining.datasets` shows it."""
        return ", ".join(source.origin for source in self.lines.sources)

    @property
    def paths(self) -> list[str]:
        own = [path for table in self.tables for source in table.sources for path in source.files]
        return own + (self.taxonomy.file.paths if self.taxonomy else [])

    @property
    def earning(self) -> Earning:
        earning = self.lines.layouts[0].earning
        assert earning
        return earning

    @property
    def key_parts(self) -> int:
        return len(self.lines.layouts[0].key) or 1

    @property
    def columns(self) -> dict[str, str]:
        """By role, in the first source."""
        source, roles = self.lines.sources[0], self.lines.layouts[0].roles
        made = ("item", "utility") if source.shape == "matrix" else ()
        return {role: source.columns[at] for role, at in roles.items() if role not in made}

    @property
    def meaning(self) -> Meaning:
        if not self.profits:
            return Meaning(self.earning.kind, self.earning.formula)
        table = self.profits.sources[0]
        column = table.columns[self.profits.layouts[0].roles["utility"]]
        return Meaning(kind_of_money(column), f"{self.earning.formula} x {column} of {os.path.basename(table.name)}")

    @cached_property
    def fingerprint(self) -> str | None:
        """What tells, without reading them, that files would load as before. An expression that calls a function or
        has a subquery may depend on more than the files."""
        options = self.request.options
        files = [(source.origin, source.digest) for table in self.tables for source in table.sources]
        files += [(self.taxonomy.file.origin, self.taxonomy.file.digest)] if self.taxonomy else []
        texts = [options.where, *options.group, options.utility, options.order_discount, *options.transaction]
        expressions = " ".join(filter(None, [*texts, options.time]))
        if re.search(r"(?i)\w\s*\(|select|from|current_|localtime", expressions):
            return None
        if not all(digest for _, digest in files) or self.request.mode == "sync" or self.request.changing.keep_days:
            return None
        return hashlib.sha256(json.dumps([__version__, files, recorded(options)]).encode()).hexdigest()


def open_inputs(request: Request, folder: Path) -> Inputs:
    """All that needs no database, since a writer locks that. `folder` is for temporary files."""
    options, before, url = request.options, request.continued, request.origin.place.url
    levels, shape = list(context.levels_of(options, before)), shapes.shape_asked(options)
    chooser = line_chooser(options)
    for role in ("transaction", "item"):
        chooser.prefer(role, request.remembered.columns.get(role))
    reading = Reading(
        folder,
        request.progress,
        score=shapes.matrix_score if shape == "matrix" else chooser.score,
        enough=2 if options.count else 3,
        encoding=options.encoding,
        delimiter=options.delimiter,
        sheet=options.sheet,
        shape=shape,
        has_ids=shape == "baskets" and bool(options.transaction),
        expects_baskets=bool(before and before.is_count and before.provenance.files_without_ids),
        unpacked=request.unpacked,
    )

    def as_lines(opened: Source) -> tuple[Source, Layout]:
        source = shapes.as_lines(opened, chooser, options)
        return source, line_layout(source, chooser, request)

    lines = Table(request.origin, as_lines).of(request.origin.open(reading))
    reading = replace(reading, enough=2, delimiter=None, shape="lines", has_ids=False)
    profits = catalog = None
    if options.profits is not None:
        finder, origin = products.profit_chooser(options), side_origin(options.profits, url)
        profits = Table(origin, lambda source: (source, products.profit_layout(source, finder)))
        profits = profits.of(origin.open(replace(reading, score=finder.score, sheet=options.profit_sheet)))
    if options.catalog is not None:
        item = lines.sources[0].columns[lines.layouts[0].roles["item"]] if lines.sources else options.item
        lister, origin = products.catalog_chooser(options, item, levels), side_origin(options.catalog, url)
        catalog = Table(origin, lambda source: (source, products.catalog_layout(source, lister, levels)))
        catalog = catalog.of(origin.open(replace(reading, score=lister.score, sheet=options.catalog_sheet)))
    taxonomy = Taxonomy(options.taxonomy, reading) if options.taxonomy else None
    return Inputs(request, lines, profits, catalog, taxonomy, levels)


def connect_inputs(session: Session, inputs: Inputs) -> Inputs:
    """Open the tables that are in the database itself, and look up the dataset now that nobody can change it."""
    request = replace(inputs.request, stored=datasets.find(session, inputs.request.name))
    lines = inputs.lines.connected(session)
    profits, catalog = (table and table.connected(session) for table in (inputs.profits, inputs.catalog))
    products.check_columns(lines, catalog, request.options)
    return replace(inputs, request=request, lines=lines, profits=profits, catalog=catalog)
