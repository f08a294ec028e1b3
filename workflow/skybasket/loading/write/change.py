"""Works out what storing the lines would change, and stops if it may not. Nothing is written here."""

from typing import NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.wording import counted
from skybasket.loading.catalog.listed import Listed
from skybasket.loading.checks.batches import check_known
from skybasket.loading.checks.same_reading import check_context
from skybasket.loading.lines.record import Lines
from skybasket.loading.write.batch import Batch
from skybasket.loading.write.removal import Removal, check_parts, check_removal, find_removal
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session


class Change(NamedTuple):
    lines: Lines
    listed: Listed
    batch: Batch
    removal: Removal | None
    is_news: bool  # The dataset would not stay as it is.
    rejected: int


def plan_change(session: Session, listed: Listed) -> Change:
    lines, request = listed.lines, listed.lines.request
    rejected = sum(session.value(f"SELECT count(*) FROM {table}") for table in lines.rejects)
    may_be_empty = request.continued and (not rejected or request.mode == "sync")  # As on a night without orders.
    if not (lines.figures.lines or may_be_empty):
        raise InputError(f"There is nothing to load from {lines.rows.inputs.source}: {_why_empty(lines, rejected)}.")

    request.progress("Merging and storing lines", None)
    batch, removal, is_news = Batch(session, lines, request.base, listed.levels), None, True
    check_context(lines, has_new_transactions=batch.new > 0)
    if request.continued:
        lines = lines.noting(*_compare(session, request.continued, batch))
        removal, notes = _removal(session, request.continued, batch)
        lines = lines.noting(*notes)
        is_news = bool(batch.new or batch.replaced or removal or listed.is_news)
    elif base := request.base:
        has_its_form = (base.group_columns, base.levels) == (lines.group_columns, listed.levels)
        is_news = not (has_its_form and batch.repeats_base(listed.table))
        batch = Batch(session, lines, None, listed.levels) if is_news else batch
    batch.check_totals()
    if is_news and batch.shared:
        shared = counted(batch.shared, "transaction")
        lines = lines.noting(f"Found {shared} with several customers, and kept the lowest id.")
    return Change(lines, listed, batch, removal, is_news, rejected)


def _why_empty(lines: Lines, rejected: int) -> str:
    if rejected:
        return "every row is bad"
    if lines.left_out:
        return f"no line is a sale ({lines.left_out[0].reason}). If those are sales, say so with --status"
    return "--where removed every row" if lines.filtered else "it has no rows"


def _removal(session: Session, base: Dataset, batch: Batch) -> tuple[Removal | None, list[str]]:
    """What is to be removed, and any notes."""
    request, removal = batch.staged.request, find_removal(session, base, batch)
    if not request.corrects:
        if not removal:
            return None, []
        example = session.value(f"SELECT min(transaction) FROM {removal.table}")
        return None, [
            f"The dataset still holds {counted(removal.size, 'transaction')} that this batch leaves out, such as "
            f"{example!r}. --upsert would remove them."
        ]
    if request.changing.force:
        return removal, []
    if removal:
        check_removal(session, base, batch.staged, removal)
    return removal, check_parts(session, base, batch, removal)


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
    notes = check_known(session, base, batch.changed, batch.known, lines.request)
    if lines.request.corrects and (spared := batch.replace_changed()):
        notes.append(f"Did not replace {counted(spared, 'transaction')} with a bad row.")
    return notes
