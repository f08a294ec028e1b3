"""Works out what storing the lines would change, and stops if it may not. Nothing is written here."""

from __future__ import annotations

from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.wording import counted, pasted
from skybasket.loading.catalog.listed import Listed
from skybasket.loading.checks.batches import check_known
from skybasket.loading.lines.record import Lines
from skybasket.loading.write.batch import Batch
from skybasket.store import datasets
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


class Change(NamedTuple):
    lines: Lines
    listed: Listed
    batch: Batch | None  # None on a night without orders.
    is_news: bool  # The dataset would not stay as it is.
    rejected: int


def plan_change(session: Session, listed: Listed) -> Change:
    lines, request = listed.lines, listed.lines.request
    rejected = sum(session.value(f"SELECT count(*) FROM {table}") for table in lines.rejects)
    if request.continued:
        lines = lines.noting(*_batch_notes(session, request.continued, lines))
    if not lines.figures.lines:
        if request.continued and not rejected:
            return Change(lines, listed, None, False, rejected)
        raise InputError(f"There is nothing to load from {lines.rows.inputs.source}: {_why_empty(lines, rejected)}.")

    request.progress("Merging and storing lines", None)
    batch, is_news = Batch(session, lines, request.base), True
    if request.continued:
        lines = lines.noting(*_compare(session, request.continued, batch))
        is_news = bool(batch.new or batch.replaced or listed.is_news)
    elif base := request.base:
        has_its_form = (base.group_columns, base.levels) == (lines.group_columns, listed.levels)
        is_news = not (has_its_form and batch.repeats_base(listed.table))
        batch = Batch(session, lines, None) if is_news else batch
    batch.check_totals()
    if is_news and batch.shared:
        shared = counted(batch.shared, "transaction")
        lines = lines.noting(f"Found {shared} with several customers, and kept the lowest id.")
    return Change(lines, listed, batch, is_news, rejected)


def _why_empty(lines: Lines, rejected: int) -> str:
    if rejected:
        return "every row is bad"
    if lines.left_out:
        return f"no line is a sale ({lines.left_out[0].reason}). If those are sales, say so with --status"
    return "--where removed every row" if lines.filtered else "it has no rows"


def _batch_notes(session: Session, base: Dataset, lines: Lines) -> list[str]:
    notes, where = [], (base.provenance.options or {}).get("where")
    if where and not lines.request.options.where:  # It often only chose the first batch's days.
        notes.append(f"The first load had {pasted({'where': where})}, and this batch has no --where.")
    if lines.voided:
        stored = datasets.ids_of(session, base, "transaction")
        count, example = session.row(
            f"SELECT count(*), min(id) FROM ({stored}) WHERE id IN (SELECT transaction::VARCHAR FROM {lines.voided})"
        )
        if count:
            notes.append(
                f"The dataset still holds {counted(count, 'transaction')} that this batch says were not sold, such as "
                f"{example!r}. Load everything again with --replace to remove them."
            )
    return notes


def _compare(session: Session, base: Dataset, batch: Batch) -> list[str]:
    """Judge the transactions that the dataset has already, and return any notes."""
    lines = batch.staged
    if lines.group_columns != base.group_columns:
        raise InputError(
            f"{base.dataset!r} was loaded with the groups {base.group_columns}, and this batch has "
            f"{lines.group_columns}. Give --group as before."
        )
    if not batch.known:
        return []
    upsert = lines.request.mode == "upsert"
    notes = check_known(session, base, batch.changed, batch.known, lines.request.options, upsert)
    if upsert and (spared := batch.replace_changed()):
        notes.append(f"Did not replace {counted(spared, 'transaction')} with a bad row.")
    return notes
