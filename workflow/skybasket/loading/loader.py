"""One load from start to end. It happens in one transaction, so a dataset is never half loaded."""

from __future__ import annotations

import hashlib
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.progress import Progress
from skybasket.common.version import __version__
from skybasket.loading import earlier, layout
from skybasket.loading.names import kind_of_money, plain
from skybasket.loading.origin import Input, Origin, profit_origin
from skybasket.loading.questions import pasted
from skybasket.loading.raw import copy_raw
from skybasket.loading.sources.base import Reading, Source
from skybasket.loading.staging import Staged, Stager
from skybasket.loading.storing import Batch
from skybasket.loading.summary import LoadSummary
from skybasket.spec.options import ReadOptions
from skybasket.spec.values import text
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
    name = origin.default_name() if name is None else text(name, "name").strip()
    if not name:
        raise InputError("--name must not be empty.")
    if mode == "follow":
        options = _options_to_follow(database, origin, name, options)
    chooser = layout.line_chooser(options)
    with reported(), database.workspace() as folder:
        settings = (options.encoding, options.delimiter, options.sheet)
        reading = Reading(folder, progress, chooser.score, 2 if options.count else 3, *settings)
        inputs = [Input(origin, reading, lambda source: layout.line_layout(source, chooser, options))]
        if options.profits is not None:
            finder = layout.profit_chooser(options)
            reading = replace(reading, score=finder.score, enough=2, delimiter=None, sheet=options.profit_sheet)
            profits = profit_origin(options.profits, origin.place.url)
            inputs.append(Input(profits, reading, lambda source: layout.profit_layout(source, finder)))
        with database.write(thread_bytes=THREAD_BYTES) as session, session.transaction():
            session.pin("TimeZone", "UTC")  # So that no machine's zone decides which day a moment is in.
            for each in inputs:
                each.connect(session)
            summary = _Load(session, name, mode, options, inputs, progress).run()
    log.debug("%s", summary)
    return summary


def _options_to_follow(database: Database, origin: Origin, name: str, options: ReadOptions) -> ReadOptions:
    if not database.exists():
        return options
    with database.read() as session:
        old = datasets.find(session, name)
    if old is None:
        return options
    earlier.check_source(old, ", ".join(map(os.path.realpath, origin.source)))
    return earlier.options_to_follow(old, options)


def _fingerprint(sources: Sequence[Source], options: ReadOptions) -> str | None:
    """What tells, without reading them, that files would load as before. An expression that calls a function or
    has a subquery may depend on more than the files."""
    texts = (options.where or "", *options.group, options.utility or "", *options.transaction)
    if not all(source.digest for source in sources) or re.search(
        r"(?i)\w\s*\(|select|from|current_|localtime", " ".join(texts)
    ):
        return None
    files = [(source.origin, source.digest) for source in sources]
    return hashlib.sha256(repr((__version__, files, earlier.recorded(options))).encode()).hexdigest()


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
        self.sources = [source for each in inputs for source in each.sources]
        self.fingerprint = _fingerprint(self.sources, options)
        first, roles = self.lines.sources[0], self.lines.layouts[0].roles
        self.columns = {role: first.columns[at] for role, at in roles.items()}
        self.meaning = self._meaning()
        self.notes: list[str] = []

    def _meaning(self) -> str:
        earning = self.lines.layouts[0].earning
        assert earning
        if not self.profits:
            return str(earning)
        table = self.profits.sources[0]
        column = table.columns[self.profits.layouts[0].roles["utility"]]
        return f"{kind_of_money(column)}: {earning.formula} x {column} of {os.path.basename(table.name)}"

    def run(self) -> LoadSummary:
        old, mode = self.old, self.mode
        if old and mode == "create":
            raise InputError(f"The dataset {self.name!r} exists. Add --replace or --append, or choose another --name.")
        if old and mode == "follow":  # Again, since another process may have taken the name while the files were read.
            earlier.check_source(old, self.source)
        datasets.remember_files(self.session, self.name, [path for source in self.sources for path in source.files])
        base = old if mode in ("append", "refresh", "follow") else None
        if mode == "append":
            self.lines.leave_out(base.batches if base else [])
        if base and (not self.lines.sources or (self.fingerprint and self.fingerprint == base.fingerprint)):
            if mode == "refresh":
                datasets.update(self.session, base, command="load")
            return self._summary(changed=False)
        if base and mode == "append":
            earlier.check_batch(base, self.options, self.meaning)

        staged = self._stage(base if mode == "append" else None)
        self.notes = staged.notes + (earlier.batch_notes(base, self.options) if base and mode == "append" else [])
        if staged.refused_label:
            self.notes.append(
                f"{self.columns.pop('label')!r} differs between the lines of an item, so it gives no labels. "
                f"{pasted({'label': staged.refused_label})} uses it all the same."
            )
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
        batch = Batch(self.session, staged, base, self.options.merge_case)
        batch.check_totals()
        if base and mode == "append":
            self._check_append(base, batch)
            if not batch.new:
                return self._summary(changed=False, transactions_already_loaded=batch.known, **counts)
        elif base and base.group_columns == staged.group_columns and batch.repeats_base():
            datasets.update(self.session, base, **self._description(staged, None))
            return self._summary(changed=False, **counts)
        elif base:
            batch = Batch(self.session, staged, None, self.options.merge_case)
            batch.check_totals()
        merged = batch.new_lines - self._write(batch)
        return self._summary(changed=True, lines_merged=merged, transactions_already_loaded=batch.known, **counts)

    def _stage(self, continued: Dataset | None) -> Staged:
        numbered, stored = 0, {}
        if continued:
            stored = {role: datasets.ids_of(self.session, continued, role) for role in ("transaction", "item")}
        if continued and any(source.is_numbered for source in self.lines.sources):
            numbered = self.session.value(
                f"SELECT coalesce(max(TRY_CAST(id AS BIGINT)), 0) FROM ({stored['transaction']})"
            )
        try:
            raw = copy_raw(self.session, self.lines.sources, self.lines.layouts, numbered, stored)
            items = {"item": f"SELECT item::VARCHAR AS id FROM {raw.table}"}
            table = self.profits
            profits = copy_raw(self.session, table.sources, table.layouts, stored=items) if table else None
            self.progress("Checking rows", None)
            return Stager(self.session, raw, profits, self.options, self.mode == "append", continued).run()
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
                "Leave them out with --where, or load everything again with --replace. If the numbers restart, add "
                "the day or the store as a second --transaction there."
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
        return batch.write(dataset=self.name, version=version, **self._description(batch.staged, base))

    def _description(self, staged: Staged, continued: Dataset | None) -> dict[str, Any]:
        """The columns of the dataset's row that say where it came from."""
        batches = [source.digest for source in self.lines.sources if source.is_numbered]
        if continued is None:
            command = "load" if self.mode != "follow" else self.old.command if self.old else "mine"
            return {
                "source": self.source, "fingerprint": self.fingerprint, "batches": batches,
                "utility_meaning": self.meaning, "options": earlier.recorded(self.options),
                "command": command, "refused_label": staged.refused_label,
            }  # fmt: skip
        meanings = continued.meanings
        if meanings and plain(self.meaning) not in map(plain, meanings):
            meanings.append(self.meaning)
        return {
            "source": f"{continued.source.removesuffix(' and appends')} and appends", "fingerprint": None,
            "batches": [*continued.batches, *batches], "utility_meaning": datasets.AND_ALSO.join(meanings) or None,
            "options": continued.options, "command": "load", "refused_label": continued.refused_label,
        }  # fmt: skip

    def _summary(self, changed: bool, **counts: int) -> LoadSummary:
        dataset = datasets.require(self.session, self.name)
        items = datasets.item_rows(self.session, dataset)
        variants = self.session.value(f"SELECT count(*) - count(DISTINCT lower(item)) FROM {items}")
        cp1252 = not self.options.encoding and any(source.encoding == "cp1252" for source in self.lines.sources)
        return LoadSummary(
            self.name, dataset.version, dataset.transactions, dataset.items, dataset.lines, dataset.total_utility,
            variants, changed, self.columns, cp1252, dataset.utility_meaning or self.meaning, self.notes, **counts,
        )  # fmt: skip
