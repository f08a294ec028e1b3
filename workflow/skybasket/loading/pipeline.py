"""One load from start to end. It happens in one transaction, so a dataset is never half loaded.

Each stage takes a record and returns the next. A stage that cannot tell what a source means raises a `Question`.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import duckdb

from skybasket.common.errors import InputError, SkybasketError
from skybasket.loading.catalog.listed import add_catalog
from skybasket.loading.checks.all_checks import check_lines
from skybasket.loading.checks.batches import brings_nothing_new, check_against_stored, following
from skybasket.loading.columns.inputs import Inputs, connect_inputs, open_inputs
from skybasket.loading.lines.bad_rows import drop_bad_rows
from skybasket.loading.lines.context import add_customers, add_times
from skybasket.loading.lines.dropping import drop_expired, find_dropped
from skybasket.loading.lines.evaluate import evaluate
from skybasket.loading.lines.sales import keep_sales
from skybasket.loading.lines.syncing import keep_window, window_of
from skybasket.loading.questions import Question
from skybasket.loading.request import Request
from skybasket.loading.rows.order_values import spread_order_values
from skybasket.loading.rows.raw import read_rows
from skybasket.loading.sources import s3
from skybasket.loading.summary import LoadSummary
from skybasket.loading.write.change import Change, plan_change
from skybasket.loading.write.commit import keep_as_it_is, write_change
from skybasket.store import datasets, loads
from skybasket.store.database import Database, reported
from skybasket.store.session import Session

log = logging.getLogger(__name__)

THREAD_BYTES = 512_000_000
MOST_READINGS = 5


def stages(session: Session, inputs: Inputs) -> Change:
    rows = read_rows(session, inputs)
    rows = spread_order_values(session, rows)
    rows = keep_window(session, rows)
    inputs.request.progress("Checking rows", None)
    lines = evaluate(session, rows)
    lines = keep_sales(session, lines)
    lines = check_lines(session, lines)
    lines = add_times(session, lines)
    lines = find_dropped(session, lines)
    lines = drop_bad_rows(session, lines)
    lines = drop_expired(session, lines)
    lines = add_customers(session, lines)
    listed = add_catalog(session, lines)
    return plan_change(session, listed)


class _Overtaken(Exception):
    """Another load has ended since this one began to read its source, and may have seen a later state of it."""


def load(database: Database, request: Request) -> LoadSummary:
    with reported(), database.workspace() as folder:
        for _ in range(MOST_READINGS):
            with suppress(_Overtaken):
                return _load_once(database, request, folder)
            log.info("Another load of %s has ended meanwhile, so the source is read again.", request.name)
            pipes = {name: file for name, file in request.unpacked.items() if not (file.paths or s3.is_s3(name))}
            request = replace(request, unpacked=pipes)
    raise SkybasketError(f"Other loads kept changing {request.name!r}, so this one changed nothing. Try it again.")


def _load_once(database: Database, request: Request, folder: Path) -> LoadSummary:
    last_load, may_be_overtaken = None, request.mode == "sync" or request.origin.is_remote
    if (request.adds or request.mode == "follow" or may_be_overtaken) and database.exists():
        with database.read() as session, session.transaction():
            request = following(replace(request, stored=datasets.find(session, request.name)))
            request = replace(request, window=window_of(session, request))
            last_load = loads.latest_id(session, request.name)
    try:
        with _opened(database, request, folder) as (session, inputs):
            if may_be_overtaken and loads.latest_id(session, request.name) != last_load:
                raise _Overtaken
            if brings_nothing_new(inputs):
                summary = keep_as_it_is(session, inputs)
            else:
                summary = write_change(session, _staged(session, inputs))
    except Question as question:
        raise _with_tried_offers(database, request, folder, question) from None
    log.debug("%s", summary)
    return summary


@contextmanager
def _opened(
    database: Database, request: Request, folder: Path, create: bool = True
) -> Iterator[tuple[Session, Inputs]]:
    """The sources, with their columns chosen. Files are opened before the database is locked."""
    inputs = open_inputs(request, folder)
    with database.write(thread_bytes=THREAD_BYTES, create=create) as session, session.transaction():
        if not session.is_locked():
            session.pin("TimeZone", "UTC")  # So that no machine's zone decides which day a moment is in.
        yield session, check_against_stored(connect_inputs(session, inputs))


def _staged(session: Session, inputs: Inputs) -> Change:
    """A user's query or expression may fail in any stage."""
    try:
        return stages(session, inputs)
    except (duckdb.DataError, duckdb.ProgrammingError) as error:
        cause = str(error).partition("\nLINE ")[0].strip()
        raise InputError(f"Cannot load {inputs.source}, so nothing was changed. {cause}") from None


def _with_tried_offers(database: Database, request: Request, folder: Path, question: Question) -> InputError:
    """A trial runs the same stages, and writes nothing."""
    from skybasket.loading.trials.message import message
    from skybasket.loading.trials.search import Outcome, Search

    def attempt(answered: Request) -> Outcome:
        with _opened(database, answered, folder, create=False) as (session, inputs):
            return Outcome.of(session, _staged(session, inputs))

    return message(request, question, Search(database, attempt).run(request, question))
