"""One load from start to end. It happens in one transaction, so a dataset is never half loaded."""

from __future__ import annotations

import logging
import os
from typing import Any, Literal

import duckdb

from skybasket.common.errors import InputError
from skybasket.common.progress import Progress
from skybasket.common.wording import counted, plain
from skybasket.loading import earlier
from skybasket.loading.inputs import Inputs
from skybasket.loading.listed import Listed, stage_listed
from skybasket.loading.names import kind_of_money
from skybasket.loading.origin import Origin
from skybasket.loading.questions import pasted
from skybasket.loading.raw import copy_raw
from skybasket.loading.staging import ADDING, Staged, Stager
from skybasket.loading.storing import Batch
from skybasket.loading.summary import LoadSummary, summarise
from skybasket.spec.options import ReadOptions
from skybasket.spec.values import text
from skybasket.store import datasets
from skybasket.store.database import Database, reported
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

log = logging.getLogger(__name__)

THREAD_BYTES = 512_000_000
# `refresh` replaces the dataset only if its data has changed. `follow` also insists on the same source.
Mode = Literal["create", "replace", "append", "upsert", "refresh", "follow"]


def load(
    database: Database, origin: Origin, name: str | None, mode: Mode, options: ReadOptions, progress: Progress
) -> LoadSummary:
    if name is None:
        name = origin.content_name(options) if mode == "follow" and origin.is_in_memory else origin.default_name()
    name = text(name, "name").strip()
    if not name:
        raise InputError("--name must not be empty.")
    old = None
    if mode in ("follow", *ADDING) and database.exists():
        with database.read() as session:
            old = datasets.find(session, name)
    if old and mode == "follow" and not origin.is_in_memory:
        earlier.check_source(old, ", ".join(map(os.path.realpath, origin.source)))
        options = earlier.options_to_follow(old, options)
    with reported(), database.workspace() as folder:
        inputs = Inputs(origin, options, old if mode in ADDING else None, folder, progress)
        with database.write(thread_bytes=THREAD_BYTES) as session, session.transaction():
            session.pin("TimeZone", "UTC")  # So that no machine's zone decides which day a moment is in.
            inputs.connect(session)
            summary = _Load(session, name, mode, inputs, progress).run()
    log.debug("%s", summary)
    return summary


class _Load:
    def __init__(self, session: Session, name: str, mode: Mode, inputs: Inputs, progress: Progress) -> None:
        self.session, self.name, self.mode, self.progress = session, name, mode, progress
        self.inputs, self.options, self.lines, self.profits = inputs, inputs.options, inputs.lines, inputs.profits
        self.old = datasets.find(session, name)
        self.continued = self.old if mode in ADDING else None
        # A pipeline that the first release accepted goes on, until its dataset is replaced by hand.
        self.is_unchecked = bool(self.old and self.old.is_unchecked and mode in ("append", "refresh"))
        self.source = ", ".join(source.origin for source in self.lines.sources)
        self.fingerprint = inputs.fingerprint()
        first, roles = self.lines.sources[0], self.lines.layouts[0].roles
        made = ("item", "utility") if first.shape == "matrix" else ()
        self.columns = {role: first.columns[at] for role, at in roles.items() if role not in made}
        self.meaning = self._meaning()
        self.notes = first.notes()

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
            earlier.check_source(old, self.source, self.lines.origin.is_in_memory)
        datasets.remember_files(self.session, self.name, self.inputs.paths)
        base = None if mode in ("create", "replace") else old
        if mode in ADDING:
            if any(source.is_numbered for source in self.lines.sources) and self.lines.origin.source is None:
                raise InputError(
                    "These rows have no ids, so a retry would add them twice. Name one with --transaction."
                )
            self.lines.leave_out(base.batches if base else [])
        if base and (not self.lines.sources or (self.fingerprint and self.fingerprint == base.fingerprint)):
            if mode == "refresh":
                datasets.update(self.session, base, command="load")
            return self._summary(changed=False)
        if self.continued:
            earlier.check_batch(self.continued, self.options, self.meaning)
            earlier.check_unnumbered(self.continued, self.lines.sources, mode == "upsert")
        elif base and (earning := self.lines.layouts[0].earning) and earning.is_implied and not self.options.shape:
            earlier.check_count(base)

        staged, self.listed = self._stage()
        self.notes += staged.notes + (earlier.batch_notes(self.continued, self.options) if self.continued else [])
        self.notes += [*self.listed.notes, *filter(None, (self._time_note(staged), staged.customers.note))]
        kept = {"time": staged.times.column, "customer": staged.customers.column}
        self.columns |= {role: column for role, column in kept.items() if column}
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

    def _time_note(self, staged: Staged) -> str | None:
        times = staged.times
        if times.trouble and self.continued:
            return f"{times.trouble} To give those transactions their times, load them with --upsert and {times.fix}."
        return times.trouble and f"No times are kept. {times.advice}"

    def _store(self, staged: Staged, base: Dataset | None) -> LoadSummary:
        read, negative = staged.figures.lines, staged.figures.negative
        rejected = sum(self.session.value(f"SELECT count(*) FROM {table}") for table in staged.rejects)
        counts = {
            "lines_read": read,
            "negative_lines": negative,
            "rows_filtered": staged.removed,
            "rows_rejected": rejected,
        }
        if not read and self.continued and not rejected:
            return self._summary(changed=False, **counts)  # A night without orders.
        if not read:
            why = (
                "every row is bad" if rejected else "--where removed every row" if staged.removed else "it has no rows"
            )
            raise InputError(f"There is nothing to load from {self.source}: {why}.")

        self.progress("Merging and storing lines", None)
        batch = Batch(self.session, staged, base, self.options.merge_case, adds=bool(self.continued))
        if self.continued:
            self._compare(self.continued, batch)
        batch.check_totals()
        if self.continued:
            counts |= {"transactions_already_loaded": batch.known - batch.replaced}
            if not (batch.new or batch.replaced or self.listed.is_news):
                return self._summary(changed=False, **counts)
        elif base and self._has_the_form_of(base, staged) and batch.repeats_base(self.listed.table):
            datasets.update(self.session, base, **self._description(staged))
            return self._summary(changed=False, **counts)
        elif base:
            batch = Batch(self.session, staged, None, self.options.merge_case)
            batch.check_totals()
        if batch.shared:
            self.notes.append(
                f"Found {counted(batch.shared, 'transaction')} with several customers, and kept the lowest id."
            )
        merged = batch.new_lines - self._write(batch)
        return self._summary(changed=True, lines_merged=merged, transactions_replaced=batch.replaced, **counts)

    def _has_the_form_of(self, base: Dataset, staged: Staged) -> bool:
        return (base.group_columns, base.levels) == (staged.group_columns, self.listed.levels)

    def _stage(self) -> tuple[Staged, Listed]:
        continued = self.continued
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
            staged = Stager(self.session, raw, profits, self.options, self.mode, continued).run(not self.is_unchecked)
            return staged, stage_listed(self.session, self.inputs, staged, continued)
        except (duckdb.DataError, duckdb.ProgrammingError) as error:
            cause = str(error).partition("\nLINE ")[0].strip()
            raise InputError(f"Cannot load {self.source}, so nothing was changed. {cause}") from None

    def _compare(self, base: Dataset, batch: Batch) -> None:
        if batch.staged.group_columns != base.group_columns:
            raise InputError(
                f"{self.name!r} was loaded with the groups {base.group_columns}, and this batch has "
                f"{batch.staged.group_columns}. Give --group as before."
            )
        if batch.known:
            upsert = self.mode == "upsert"
            self.notes += earlier.check_known(self.session, base, batch.changed, batch.known, self.options, upsert)
            if upsert and (spared := batch.replace_changed()):
                self.notes.append(f"Did not replace {counted(spared, 'transaction')} with a bad row.")

    def _write(self, batch: Batch) -> int:
        session, base = self.session, batch.base
        # Versions go on counting after a drop, for as long as runs remember the earlier ones.
        seen = session.value(
            f"SELECT max(dataset_version) FROM {session.mining}.runs WHERE dataset = $name", name=self.name
        )
        version = max(self.old.version if self.old else 0, seen or 0) + 1
        if self.old and not base:
            datasets.remove(session, self.old)
        return batch.write(self.listed.table, dataset=self.name, version=version, **self._description(batch.staged))

    def _description(self, staged: Staged) -> dict[str, Any]:
        """The columns of the dataset's row that say where it came from."""
        continued, times = self.continued, staged.times
        batches = earlier.marks_of(self.lines.sources)
        kept = {
            "time_column": times.column, "time_format": times.format, "customer_column": staged.customers.column,
            "has_taxonomy": bool(self.inputs.taxonomy), "levels": self.listed.levels, "is_unchecked": self.is_unchecked,
        }  # fmt: skip
        if continued is None:
            command = "load" if self.mode != "follow" else self.old.command if self.old else "mine"
            return kept | {
                "source": self.source, "fingerprint": self.fingerprint, "batches": batches,
                "utility_meaning": self.meaning, "options": earlier.recorded(self.options), "command": command,
                "refused_label": staged.refused_label,
                "time_note": times.advice,
            }  # fmt: skip
        meanings = continued.meanings
        if meanings and plain(self.meaning) not in map(plain, meanings):
            meanings.append(self.meaning)
        return {name: value or getattr(continued, name) for name, value in kept.items()} | {
            "source": continued.source.removesuffix(earlier.APPENDED) + earlier.APPENDED, "fingerprint": None,
            "batches": [*continued.batches, *batches], "utility_meaning": datasets.AND_ALSO.join(meanings) or None,
            "options": continued.options, "command": "load", "refused_label": continued.refused_label,
            "time_note": continued.time_note,
        }  # fmt: skip

    def _summary(self, changed: bool, **counts: int) -> LoadSummary:
        dataset = datasets.require(self.session, self.name)
        cp1252 = not self.options.encoding and any(source.encoding == "cp1252" for source in self.lines.sources)
        return summarise(
            self.session, dataset, self.notes, changed=changed, columns=self.columns, guessed_cp1252=cp1252,
            utility_meaning=dataset.utility_meaning or self.meaning, **counts,
        )  # fmt: skip
