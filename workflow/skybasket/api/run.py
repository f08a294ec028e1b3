"""A run, as the Python API hands it out. Writers are imported on use, since most commands need none."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import duckdb

from skybasket.analysis.tabular import SHOWN, Answer, Preview
from skybasket.common.keywords import as_keywords
from skybasket.common.wording import counted
from skybasket.spec.columns import BUNDLES, KINDS, RULES, Column
from skybasket.spec.options import BundleOptions, PublishOptions, RuleOptions, Selection, TargetOptions, TrackOptions
from skybasket.spec.values import file_path
from skybasket.store import datasets, results, runs
from skybasket.store.database import Database, reported
from skybasket.store.excerpt import Excerpt
from skybasket.store.runs import RunRow
from skybasket.store.scope import lines_asked
from skybasket.store.session import Session

if TYPE_CHECKING:
    from skybasket.analysis.listings import Listing
    from skybasket.analysis.track import Track
    from skybasket.output.report.pictures import Picture


def written[Rows: Listing[Any]](session: Session, rows: Rows, output: str | os.PathLike[str] | None) -> Rows:
    """The same rows, after writing them in the format that a file's ending names."""
    if output is not None:
        from skybasket.output import export
        from skybasket.output.target import replacing

        target = file_path(output, "output")
        format = export.table_format(target)
        with replacing(target, datasets.input_files(session)) as draft:
            export.write_table(session, f"FROM {session.held(rows.to_arrow())}", draft, format)
    return rows


def published[Rows: Listing[Any]](database: Database, rows: Rows, target: TargetOptions) -> Rows:
    """The same rows, after putting them in a table if one is named."""
    if target.table:
        from skybasket.output.publishing.publish import publish_listing

        publish_listing(database, rows, target)
    return rows


class Run(Answer):
    """`metadata` is its row of `mining.runs`. Its patterns stay in the database until they are asked for."""

    def __init__(self, database: Database, metadata: RunRow, reused: bool = False) -> None:
        self._database, self.metadata, self.reused = database, metadata, reused
        self.run_id: int = metadata["run_id"]
        self.dataset: str = metadata["dataset"]
        self.name: str | None = metadata["name"]
        self.status: str = metadata["status"]
        self.pattern_count: int | None = metadata["pattern_count"]
        self.kind = KINDS[metadata["mode"]]

    def __repr__(self) -> str:
        return f"<Run {self.run_id} of {self.dataset!r}: {self.status}, {self.pattern_count} {self.kind.noun}s>"

    def __len__(self) -> int:
        return self.pattern_count or 0

    @property
    def columns(self) -> Sequence[Column]:
        return self.kind.columns

    @property
    def shown(self) -> Sequence[Column]:
        has_layers = self.metadata["parameters"].get("layers", 1) > 1
        return [column for column in self.kind.shown if has_layers or column.name != "layer"]

    def _rows(self) -> Sequence[Any]:
        return self.patterns()

    def _preview(self) -> Preview:
        if self.status != "succeeded":
            return Preview(
                [], 0, f"Run {self.run_id} of {self.dataset}: {self.status}.", [self.metadata["error"] or ""]
            )
        headline = f"Run {self.run_id} of {self.dataset}: {counted(len(self), self.kind.noun)}."
        notes = [" ".join(self.legend(flags=True)), *self.advice(flags=True)]
        return Preview(self.preview(), len(self), headline, [*filter(None, notes)], self.names_apart())

    def _arrow(self) -> Any:
        with self._session() as session:
            return session.arrow(self._query(session))

    @contextmanager
    def _session(self) -> Iterator[Session]:
        with self._database.read() as session:
            runs.require_succeeded(runs.require(session, self.run_id))  # It may have been pruned since.
            yield session

    def _query(self, session: Session, **selection: Any) -> str:
        return results.query(session, self.metadata, Selection.of(selection))

    def patterns(self, limit: int | None = None, **selection: Any) -> list[Any]:
        """Best first or as `sort` says: all, or those with every given `item`, or those of one `group`.

        Each is a `Pattern`, a `Bundle` or a `Rule`, as the run is.
        """
        with self._session() as session:
            return [self.kind.record(*row) for row in session.rows(self._query(session, limit=limit, **selection))]

    def preview(self, limit: int = SHOWN) -> list[Any]:
        """The first patterns. With groups, the best of each in the groups' order, and so up to three times as many."""
        if len(self) <= limit or not lines_asked(self.metadata).is_grouped:
            return self.patterns(limit)
        with self._session() as session:
            excerpt = Excerpt(session, self.metadata, max(limit, 3 * SHOWN))
            rows = excerpt.rows(max(limit, min(3 * len(excerpt.covered), 3 * SHOWN)))
        return [self.kind.record(*(row[column.name] for column in self.columns)) for row in rows]

    def names_apart(self) -> dict[str, str]:
        """By id, a name such as "Jam (J2)" for each item whose label another item of the run has too."""
        with self._session() as session:
            return results.names_apart(session, self.run_id)

    def asked(self) -> dict[str, Any]:
        """Its parameters, without those of bundles and rules that are at their defaults."""
        parameters, model = self.metadata["parameters"], {BUNDLES: BundleOptions, RULES: RuleOptions}.get(self.kind)
        return model(**parameters).given() if model else parameters

    def legend(self, *, flags: bool = False) -> list[str]:
        """What to know while reading a run's bundles or rules."""
        from skybasket.analysis.advice import legend

        return [line if flags else as_keywords(line) for line in legend(self.metadata)]

    def advice(self, *, flags: bool = False) -> list[str]:
        """What to try if the answer is empty, or dominated by one item or very few transactions.

        It names keyword arguments, or the CLI's `flags`.
        """
        from skybasket.analysis.advice import advise

        with self._session() as session:
            return [str(one) if flags else as_keywords(str(one)) for one in advise(session, self.metadata)]

    def track(self, *, output: str | os.PathLike[str] | None = None, **options: Any) -> Track:
        """Score the patterns in every month, or as `by` says. The `options` are those of `TrackOptions`.

        `output` is a file to write the rows to as well, and `table` a table, with the other `TargetOptions`.
        """
        from skybasket.analysis.track import track

        asked, target = TrackOptions.of(options, TargetOptions), TargetOptions.of(options, TrackOptions)
        with self._session() as session:
            found = written(session, track(session, self.metadata, asked), output)
            found.of(datasets.require(session, self.dataset))
        return published(self._database, found, target)

    def to_relation(self) -> duckdb.DuckDBPyRelation:
        """A relation on the caller's connection. For a file, which must not stay locked, one over a copy."""
        if self._database.borrowed is None:
            return duckdb.from_arrow(self.to_arrow())
        with self._session() as session:
            query = self._query(session)
        return self._database.borrowed.sql(query)

    def export(self, path: str | os.PathLike[str], format: str | None = None, limit: int | None = None) -> None:
        """Write the patterns as csv, parquet, json, jsonl, xlsx or spmf; by default, as the name's ending says."""
        from skybasket.output import export
        from skybasket.output.target import replacing

        target = file_path(path, "path")
        format = export.format_for(target, format)
        with self._session() as session, replacing(target, datasets.input_files(session)) as draft:
            query = self._query(session, limit=limit)
            if format == "spmf":
                export.write_spmf_patterns(session, query, draft, self.metadata["mode"] == "skyline")
            else:
                export.write_table(session, query, draft, format)

    def publish(self, table: str, url: str | None = None, overwrite: bool = False, **options: Any) -> bool:
        """Replace a table's rows by the patterns, in this database or at a SQLAlchemy URL.

        The `options` are those of `PublishOptions`. Returns False if the table had these rows already, with `history`,
        or those of a newer version of the dataset, with `keep_newer`.
        """
        from skybasket.output.publishing.publish import publish_run

        asked = PublishOptions.of(options | {"table": table, "url": url, "overwrite": overwrite})
        return publish_run(self._database, self.metadata, asked)

    def report(self, path: str | os.PathLike[str], limit: int | None = None) -> None:
        """Write one HTML file that works offline. It holds about `limit` rows, with 0 all, and by default many."""
        from skybasket.output.report.contents import gather
        from skybasket.output.report.page import render
        from skybasket.output.target import replacing

        target, limit = file_path(path, "path"), Selection(limit).limit
        with self._session() as session:
            contents, inputs = gather(session, self.metadata, limit), datasets.input_files(session)
        with reported(), replacing(target, inputs) as draft:
            draft.write_text(render(contents, self._database.file_name), encoding="utf-8")

    def plot(self, kind: str | None = None, *, limit: int = 10, group: str | None = None) -> Picture:
        """The best rows as "bars", or patterns on their "skyline". It shows in a notebook, and has `save`."""
        from skybasket.output.report.pictures import draw

        with self._session() as session:
            return draw(session, self.metadata, kind, Selection(limit, group=group))
