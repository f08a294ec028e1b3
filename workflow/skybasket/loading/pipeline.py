"""One load from start to end. It happens in one transaction, so a dataset is never half loaded.

Each stage takes a record and returns the next. A stage that cannot tell what a source means raises a `Question`.
"""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy  # noqa: F401  Python 3.11 takes a third longer over it from deep within other imports.

from skybasket.common.errors import InputError
from skybasket.loading.catalog.listed import add_catalog
from skybasket.loading.checks.all_checks import check_lines
from skybasket.loading.checks.batches import brings_nothing_new, check_against_stored, following
from skybasket.loading.columns.inputs import Inputs, connect_inputs, open_inputs
from skybasket.loading.lines.bad_rows import drop_bad_rows
from skybasket.loading.lines.context import add_customers, add_times
from skybasket.loading.lines.evaluate import evaluate
from skybasket.loading.lines.sales import keep_sales
from skybasket.loading.questions import Question
from skybasket.loading.request import Request
from skybasket.loading.rows.order_values import spread_order_values
from skybasket.loading.rows.raw import read_rows
from skybasket.loading.summary import LoadSummary
from skybasket.loading.write.change import Change, plan_change
from skybasket.loading.write.commit import keep_as_it_is, write_change
from skybasket.store import datasets
from skybasket.store.database import Database, reported
from skybasket.store.session import Session

log = logging.getLogger(__name__)

THREAD_BYTES = 512_000_000


def stages(session: Session, inputs: Inputs) -> Change:
    rows = read_rows(session, inputs)
    rows = spread_order_values(session, rows)
    inputs.request.progress("Checking rows", None)
    lines = evaluate(session, rows)
    lines = keep_sales(session, lines)
    lines = check_lines(session, lines)
    lines = add_times(session, lines)
    lines = drop_bad_rows(session, lines)
    lines = add_customers(session, lines)
    listed = add_catalog(session, lines)
    return plan_change(session, listed)


def load(database: Database, request: Request) -> LoadSummary:
    if (request.adds or request.mode == "follow") and database.exists():
        with database.read() as session:
            request = following(replace(request, stored=datasets.find(session, request.name)))
    with reported(), database.workspace() as folder:
        try:
            with _opened(database, request, folder) as (session, inputs):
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
