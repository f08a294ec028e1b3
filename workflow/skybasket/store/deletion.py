"""Removes transactions from a dataset, with their rejected rows."""

import re
import unicodedata
from dataclasses import dataclass, replace
from datetime import date

from skybasket.common.errors import InputError
from skybasket.common.wording import counted, listed
from skybasket.spec.options import DeleteOptions
from skybasket.store import datasets, days, loads
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session
from skybasket.store.writer import DatasetWriter

SHORT_ID = 4


@dataclass(frozen=True)
class Deletion:
    """The dataset after a deletion, then what was removed."""

    dataset: str
    version: int
    transactions: int
    removed: int
    rejects_removed: int
    unknown: list[str]  # The given ids that the dataset did not have.

    def __str__(self) -> str:
        rejects = f" and {counted(self.rejects_removed, 'rejected row')}" if self.rejects_removed else ""
        text = (
            f"Removed {counted(self.removed, 'transaction')}{rejects} from {self.dataset} (version {self.version}), "
            f"which has {self.transactions:,} left."
        )
        return f"{text}\nFound nothing for {listed(self.unknown)}." if self.unknown else text


def delete(session: Session, dataset: Dataset, options: DeleteOptions, is_routine: bool = False) -> Deletion:
    """Those that any of the options names. A deletion that `is_routine` is logged only if it removes any."""
    if options.customer and not dataset.customer_column:
        raise InputError(
            f"--customer needs customers, and {dataset.dataset!r} keeps none, so it cannot tell whose its transactions "
            "are. Name those with --transaction."
        )
    before = _first_day_kept(session, dataset, options)
    given = {"transaction": options.transaction, "customer": options.customer}
    spellings = {role: [form for one in ids for form in _spellings(role, one)] for role, ids in given.items()}
    is_named = (
        "transaction IN (SELECT unnest($transaction::VARCHAR[])) OR customer IN (SELECT unnest($customer::VARCHAR[])) "
        "OR time < $before::DATE"
    )
    gone = session.temporary(
        f"SELECT tid, transaction, customer FROM {session.mining}.stored_transactions "
        f"WHERE {dataset.own} AND ({is_named})",
        **spellings,
        before=before,
    )
    rejects = session.rows(
        session.sql("load/delete_rejects", is_named=is_named, gone=gone),
        **spellings,
        before=before,
        dataset=dataset.dataset,
        words=_as_cells(options),
    )
    if removed := session.value(f"SELECT count(*) FROM {gone}"):
        writer = DatasetWriter(session, dataset, dataset.unit)
        writer.remove_transactions(f"SELECT tid FROM {gone}")
        writer.remove_unused()
        writer.name_items(dataset.levels)
        provenance = replace(dataset.provenance, is_edited=True)
        writer.describe(dataset.version + 1, fingerprint=None, provenance=provenance.to_json())

    # The log names no id, since an id may be what had to be erased.
    what = [counted(len(ids), role) for role, ids in given.items() if ids] + ([f"before {before}"] if before else [])
    if removed or not is_routine:
        loads.record(session, dataset.dataset, "delete", ", ".join(what), removed=removed)
    unknown = []
    for place, (role, ids) in enumerate(given.items()):
        found = {row[place] for row in rejects}
        found |= {one for (one,) in session.rows(f"SELECT DISTINCT {role} FROM {gone}")} if ids else set()
        unknown += [one for one in ids if found.isdisjoint(_spellings(role, one))]
    after = datasets.require(session, dataset.dataset)
    return Deletion(after.dataset, after.version, after.transactions, removed, len(rejects), unknown)


def _first_day_kept(session: Session, dataset: Dataset, options: DeleteOptions) -> date | None:
    if options.before:
        days.require_time(dataset, "--before")
        return date.fromisoformat(options.before)
    if options.keep_days:
        days.require_time(dataset, "--keep-days")
        return days.first_day_kept(session, days.times_of(session, dataset), options.keep_days, days.loaded_on(dataset))
    return None


def _spellings(role: str, given: str) -> set[str]:
    """A load stores a customer with composed accents, and 17850.0 as 17850."""
    if role == "transaction":
        return {given}
    return {given, re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFC", given))}


def _as_cells(options: DeleteOptions) -> str | None:
    """A pattern that finds the ids as whole cells of a row. A short one might as well be a quantity, so a
    transaction's counts only in the first cell. A customer's counts anywhere, since it must be erased."""
    gap = r"""[\s,;|"]"""
    anywhere = [*options.customer, *(one for one in options.transaction if len(one) > SHORT_ID)]
    starts = [rf'^"?{re.escape(one)}' for one in options.transaction]
    starts += [f"(^|{gap}){re.escape(one)}" for one in anywhere]
    return f"({'|'.join(starts)})($|{gap})" if starts else None
