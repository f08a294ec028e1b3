"""Makes the publications of a run or of a listing, and sends them to their database."""

import math
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from skybasket.analysis.listings import Listing
from skybasket.common.sqltext import literal
from skybasket.output.publishing.here import publish_here
from skybasket.output.publishing.publication import Publication
from skybasket.spec.columns import KINDS
from skybasket.spec.options import PublishOptions, Selection, TargetOptions
from skybasket.spec.published import LISTINGS, RUNS, shape_of_runs
from skybasket.store import datasets, results, runs
from skybasket.store.database import Database, reported
from skybasket.store.runs import RunRow
from skybasket.store.session import Session


def publish_run(database: Database, run: RunRow, options: PublishOptions) -> bool:
    """False if the table had its rows already, or newer ones."""
    table, run_id, kind = str(options.table), run["run_id"], KINDS[run["mode"]]
    shape = shape_of_runs(kind)

    def publications(session: Session, ask: _Asker) -> list[Publication]:
        runs.require_succeeded(runs.require(session, run_id))  # It may have been pruned since.
        rows = results.query(session, run, Selection())
        if len(shape.columns) > len(kind.columns):
            rows = f"SELECT *, row_number() OVER () AS {shape.key[-1]} FROM ({rows})"
        publication = partial(
            Publication,
            stamp=run_id,
            options=options,
            is_newer=lambda held: ask(lambda session: runs.is_of_later_version(session, held, run)),
            adds=options.history,
            highest_stamp=runs.highest_id(session),
        )
        best = math.nan
        if options.history and run["pattern_count"]:
            best = session.value(
                f"SELECT max({kind.lead})::DOUBLE FROM {session.mining}.{kind.view} WHERE run_id = {run_id}"
            )
        found = [publication(table, shape, rows, run["pattern_count"], best=best)]
        if options.runs_table:
            about = f"SELECT *, {literal(table)} AS published_to, TIMESTAMP '{runs.now()}' AS published_at"
            columns = (f"{one.name}::VARCHAR AS {one.name}" if one.type == "text" else one.name for one in RUNS.columns)
            row = f"SELECT {', '.join(columns)} FROM ({about} FROM {session.mining}.runs WHERE run_id = {run_id})"
            found.append(publication(options.runs_table, RUNS, row, 1, about=table))
        return found

    return _publish(database, publications, options)


def publish_listing(database: Database, rows: Listing[Any], options: TargetOptions) -> bool:
    dataset = rows.dataset
    assert dataset

    def is_later(session: Session, version: int | None) -> bool:
        """A version that the dataset has not reached is another database's."""
        now = datasets.find(session, dataset.dataset)
        return bool(version and now and version <= now.version)

    def publications(session: Session, ask: _Asker) -> list[Publication]:
        added = f"{literal(dataset.dataset)} AS dataset, {dataset.version} AS dataset_version"
        query = f"SELECT *, {added}, row_number() OVER () AS row_id FROM {session.held(rows.to_arrow())}"
        return [
            Publication(
                str(options.table),
                LISTINGS[rows.record],
                query,
                len(rows),
                dataset.version,
                options,
                is_newer=lambda held: ask(lambda session: is_later(session, held)),
            )
        ]

    return _publish(database, publications, options)


_Asker = Callable[[Callable[[Session], bool]], bool]  # Puts a question to the store, while a table is locked.


def _publish(
    database: Database, publications: Callable[[Session, _Asker], list[Publication]], options: TargetOptions
) -> bool:
    if options.url is None:
        with database.write() as session:
            return publish_here(session, publications(session, lambda question: question(session)))
    from skybasket.output.publishing.elsewhere import publish_elsewhere
    from skybasket.store.servers import Server

    def ask(question: Callable[[Session], bool]) -> bool:
        with database.read() as session:
            return question(session)

    server = Server(options.url, must_exist=False)
    with reported(), tempfile.TemporaryDirectory(prefix="skybasket-") as folder:
        with database.read() as session:  # A server may be slow, so the store is let go first.
            files = [(one, Path(folder, f"{at}.parquet")) for at, one in enumerate(publications(session, ask))]
            for publication, path in files:
                session.execute(f"COPY ({publication.query}) TO {literal(str(path))} (FORMAT parquet)")
        database.let_go()
        return publish_elsewhere(server, files)
