"""One load from start to end. It happens in one transaction, so a dataset is never half loaded."""

from __future__ import annotations

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import duckdb

from skybasket.errors import InputError
from skybasket.loading import columns
from skybasket.loading.numbers import check_mark
from skybasket.loading.origin import Input, Origin, profit_origin
from skybasket.loading.raw import copy_raw
from skybasket.loading.staging import Staged, stage
from skybasket.loading.storing import Batch
from skybasket.loading.summary import LoadSummary
from skybasket.options import ReadOptions, as_list
from skybasket.progress import Progress
from skybasket.sources.base import Reading
from skybasket.store import datasets
from skybasket.store.database import Database, reported
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

log = logging.getLogger(__name__)

THREAD_BYTES = 384_000_000
# `refresh` replaces the dataset only if its data has changed. `follow` also insists on the same source.
Mode = Literal["create", "replace", "append", "refresh", "follow"]


def load(
    database: Database, origin: Origin, name: str | None, mode: Mode, options: ReadOptions, progress: Progress
) -> LoadSummary:
    name = origin.default_name() if name is None else name.strip()
    if not name:
        raise InputError("--name must not be empty.")
    check_mark(options.get("decimal"))
    chooser = columns.line_chooser(options)
    with reported(), database.workspace() as folder:
        settings = (options.get("encoding"), options.get("delimiter"), options.get("sheet"))
        reading = Reading(folder, progress, chooser.score, 3, *settings)
        inputs = [Input(origin, reading, lambda source: columns.line_layout(source, chooser, options))]
        if options.get("profits") is not None:
            finder = columns.profit_chooser(options)
            reading = replace(reading, score=finder.score, enough=2, delimiter=None, sheet=options.get("profit_sheet"))
            profits = profit_origin(options["profits"], origin.url)
            inputs.append(Input(profits, reading, lambda source: columns.profit_layout(source, finder)))
        with database.write(thread_bytes=THREAD_BYTES) as session, session.transaction():
            for each in inputs:
                each.connect(session)
            summary = _Load(session, name, mode, options, inputs, progress).run()
    log.debug("%s", summary)
    return summary


def _fingerprint(digests: Sequence[str | None], options: ReadOptions) -> str | None:
    """What tells, without reading them, that files would load as before. An expression that calls a function or
    has a subquery may depend on more than the files."""
    settings = sorted(
        (key, "" if key == "profits" else str(value))
        for key, value in options.items()
        if value is not None and value is not False
    )
    if not all(digests) or re.search(
        r"(?i)\(|current_|localtime", " ".join(as_list(options.get("where")) + as_list(options.get("group")))
    ):
        return None
    return ("" if settings else datasets.NO_OPTIONS) + hashlib.sha256(repr((digests, settings)).encode()).hexdigest()


class _Load:
    def __init__(
        self,
        session: Session,
        name: str,
        mode: Mode,
        options: ReadOptions,
        inputs: Sequence[Input],
        progress: Progress,
    ) -> None:
        self.session, self.name, self.mode = session, name, mode
        self.options, self.progress = options, progress
        self.lines, self.profits = inputs[0], inputs[1] if len(inputs) > 1 else None
        self.old = datasets.find(session, name)
        self.source = ", ".join(source.origin for source in self.lines.sources)
        self.fingerprint = _fingerprint([source.digest for each in inputs for source in each.sources], options)
        first, layout = self.lines.sources[0], self.lines.layouts[0]
        self.columns = {role: first.columns[at] for role, at in layout.roles.items()}

    def run(self) -> LoadSummary:
        old, mode = self.old, self.mode
        if old and mode == "create":
            raise InputError(f"The dataset {self.name!r} exists. Add --replace or --append, or choose another --name.")
        if old and mode == "follow" and old.source != self.source:
            raise InputError(
                f"The dataset {self.name!r} was loaded from {old.source}, not from {self.source}. "
                "Load this file under another name with `skybasket load FILE --name NAME`, or add --replace there."
            )
        base = old if mode in ("append", "refresh", "follow") else None
        if mode == "append":
            self.lines.leave_out(base.batches if base else [])
        if base and (not self.lines.sources or (self.fingerprint and self.fingerprint == base.fingerprint)):
            return self._summary(changed=False)

        staged = self._stage(base if mode == "append" else None)
        if mode == "append" and len(self.lines.sources) > 1:
            self.session.execute(self.session.sql("load/drop_redelivered", staged=staged.table))
        summary = self._store(staged, base)
        for table in staged.rejects:
            rejects, own = f"{self.session.mining}.rejects", "dataset = $name AND dataset_version = $version"
            self.session.execute(
                f"INSERT INTO {rejects} SELECT $name, $version, * FROM {table} EXCEPT FROM {rejects} WHERE {own}",
                name=self.name, version=summary.version,
            )  # fmt: skip
        return summary

    def _store(self, staged: Staged, base: Dataset | None) -> LoadSummary:
        mode = self.mode
        read, negative = self.session.row(f"SELECT count(*), count(*) FILTER (amount < 0) FROM {staged.table}")
        rejected = sum(self.session.value(f"SELECT count(*) FROM {table}") for table in staged.rejects)
        counts = {
            "lines_read": read,
            "negative_lines": negative,
            "rows_filtered": staged.removed,
            "rows_rejected": rejected,
        }
        if not read and base and mode == "append" and not rejected:
            return self._summary(changed=False, **counts)  # A night without orders.
        if not read:
            why = (
                "every row is bad" if rejected else "--where removed every row" if staged.removed else "it has no rows"
            )
            raise InputError(f"There is nothing to load from {self.source}: {why}.")

        self.progress("Merging and storing lines", None)
        batch = Batch(self.session, staged, base, self.options.get("merge_case", False))
        batch.check_totals()
        if base and mode == "append":
            self._check_append(base, batch)
            if not batch.new:
                return self._summary(changed=False, transactions_already_loaded=batch.known, **counts)
        elif base and base.group_columns == staged.group_columns and batch.repeats_base():
            self.session.execute(
                f"UPDATE {self.session.mining}.stored_datasets SET fingerprint = $new "
                f"WHERE dataset_id = {base.dataset_id}",
                new=self.fingerprint,
            )
            return self._summary(changed=False, **counts)
        elif base:
            batch = Batch(self.session, staged, None, self.options.get("merge_case", False))
            batch.check_totals()
        merged = batch.new_lines - self._write(batch)
        return self._summary(changed=True, lines_merged=merged, transactions_already_loaded=batch.known, **counts)

    def _stage(self, continued: Dataset | None) -> Staged:
        numbered = 0
        if continued and any(source.is_numbered for source in self.lines.sources):
            numbered = self.session.value(
                "SELECT coalesce(max(TRY_CAST(transaction AS BIGINT)), 0) "
                f"FROM {self.session.mining}.stored_transactions "
                f"WHERE dataset_id = {continued.dataset_id}"
            )
        try:
            raw = copy_raw(self.session, self.lines.sources, self.lines.layouts, numbered)
            profits = copy_raw(self.session, self.profits.sources, self.profits.layouts) if self.profits else None
            self.progress("Checking rows", None)
            return stage(self.session, raw, profits, self.options)
        except (duckdb.DataError, duckdb.ProgrammingError) as error:
            cause = str(error).partition("\nLINE ")[0].strip()
            raise InputError(f"Cannot load {self.source}, so nothing was changed. {cause}") from None

    def _check_append(self, base: Dataset, batch: Batch) -> None:
        if batch.staged.group_columns != base.group_columns:
            raise InputError(
                f"{self.name!r} was loaded with the groups {base.group_columns}, and this batch has "
                f"{batch.staged.group_columns}. Give the same --group options."
            )
        if changed := batch.changed_transactions():
            raise InputError(
                f"{changed[0][1]:,} of these transactions are already in {self.name!r} with different lines, such as "
                f"{', '.join(repr(transaction) for transaction, _ in changed)}. Nothing was appended. "
                "Leave them out with --where, or load everything again with --replace."
            )

    def _write(self, batch: Batch) -> int:
        session, base = self.session, batch.base
        # Versions go on counting after a drop, for as long as runs remember the earlier ones.
        seen = session.value(
            f"SELECT max(dataset_version) FROM {session.mining}.runs WHERE dataset = $name", name=self.name
        )
        version = max(self.old.version if self.old else 0, seen or 0) + 1
        if self.old and not base:
            datasets.remove(session, self.old)
        batches = [source.digest for source in self.lines.sources if source.is_numbered]
        return batch.write(
            dataset=self.name,
            version=version,
            source=f"{base.source.removesuffix(' and appends')} and appends" if base else self.source,
            fingerprint=None if base else self.fingerprint,
            batches=[*base.batches, *batches] if base else batches,
        )

    def _summary(self, changed: bool, **counts: int) -> LoadSummary:
        dataset = datasets.require(self.session, self.name)
        variants = self.session.value(
            f"SELECT count(*) - count(DISTINCT lower(item)) FROM {self.session.mining}.stored_items "
            f"WHERE dataset_id = {dataset.dataset_id}"
        )
        cp1252 = not self.options.get("encoding") and any(source.encoding == "cp1252" for source in self.lines.sources)
        return LoadSummary(
            self.name, dataset.version, dataset.transactions, dataset.items, dataset.lines, dataset.total_utility,
            variants, changed, self.columns, cp1252, **counts,
        )  # fmt: skip
