"""Writes a change to the store, with what the dataset must remember of its reading."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.lines.record import Lines
from skybasket.loading.request import recorded
from skybasket.loading.summary import LoadSummary, summarise
from skybasket.loading.write.batch import Batch
from skybasket.loading.write.change import Change
from skybasket.store import datasets
from skybasket.store.provenance import FileMark, Provenance
from skybasket.store.session import Session


def keep_as_it_is(session: Session, inputs: Inputs) -> LoadSummary:
    request = inputs.request
    datasets.remember_files(session, request.name, inputs.paths)
    if request.base and request.mode == "refresh":
        datasets.update(session, request.base, command="load")
    return summarise(session, inputs, changed=False)


def write_change(session: Session, change: Change) -> LoadSummary:
    lines, batch, request, inputs = change.lines, change.batch, change.lines.request, change.lines.rows.inputs
    datasets.remember_files(session, request.name, inputs.paths)
    counts: dict[str, Any] = {"rows_rejected": change.rejected}
    if batch and request.continued:
        counts["transactions_already_loaded"] = batch.known - batch.replaced
    if batch and change.is_news:
        counts["lines_merged"] = batch.new_lines - _write(session, change, batch)
        counts["transactions_replaced"] = batch.replaced
        counts["returns"], amount = session.row(f"SELECT count(*), coalesce(sum(amount), 0) FROM {batch.returns}")
        counts["utility_returned"] = amount * lines.unit
    elif batch and request.base and not request.continued:
        datasets.update(session, request.base, **_description(change))
    summary = summarise(session, inputs, change.is_news, lines, **counts)
    rejects, own = f"{session.mining}.rejects", "dataset = $name AND dataset_version = $version"
    for table in lines.rejects:
        session.execute(
            f"INSERT INTO {rejects} SELECT $name, $version, * FROM {table} EXCEPT FROM {rejects} WHERE {own}",
            name=request.name,
            version=summary.version,
        )
    return summary


def _write(session: Session, change: Change, batch: Batch) -> int:
    """Returns the number of lines."""
    name, old = change.lines.request.name, change.lines.request.stored
    # Versions go on counting after a drop, for as long as runs remember the earlier ones.
    seen = session.value(f"SELECT max(dataset_version) FROM {session.mining}.runs WHERE dataset = $name", name=name)
    version = max(old.version if old else 0, seen or 0) + 1
    if old and not batch.base:
        datasets.remove(session, old)
    return batch.write(change.listed.table, dataset=name, version=version, **_description(change))


def _description(change: Change) -> dict[str, Any]:
    """The columns of the dataset's row that say where it came from."""
    lines, request, inputs = change.lines, change.lines.request, change.lines.rows.inputs
    provenance = _provenance(lines)
    context = {
        "time_column": lines.times.column,
        "time_format": lines.times.format,
        "customer_column": lines.customers.column,
        "has_taxonomy": bool(inputs.taxonomy),
        "levels": change.listed.levels,
    }
    if continued := request.continued:
        context = {name: value or getattr(continued, name) for name, value in context.items()}
        origin = {"source": continued.source, "fingerprint": None, "command": "load"}
    else:
        follower = request.stored.command if request.stored else "mine"
        command = follower if request.mode == "follow" else "load"
        origin = {"source": inputs.source, "fingerprint": inputs.fingerprint, "command": command}
    return context | origin | {"provenance": provenance.to_json(), "utility_meaning": provenance.utility_meaning}


def _provenance(lines: Lines) -> Provenance:
    request, inputs, earlier = lines.request, lines.rows.inputs, lines.request.remembered
    marks = [
        FileMark(source.digest, source.size, next(iter(source.files), None))
        for source in inputs.lines.sources
        if source.is_numbered and source.digest
    ]
    grown = replace(
        earlier,
        files_without_ids=[*earlier.files_without_ids, *marks],
        statuses=list(lines.statuses),
        order_columns=[*dict.fromkeys([*earlier.order_columns, *lines.rows.order_columns])],
    )
    if request.continued:
        is_new = earlier.meanings and not inputs.meaning.is_among(earlier.meanings)
        return replace(
            grown, has_batches=True, meanings=[*earlier.meanings, inputs.meaning] if is_new else earlier.meanings
        )
    return replace(
        grown,
        options=recorded(request.options),
        columns=inputs.columns,
        key_parts=inputs.key_parts,
        meanings=[inputs.meaning],
        has_only_returns=lines.has_only_returns,
        guest_ids=list(lines.customers.guest_ids),
        refused_label=lines.refused_label,
        time_problem=lines.times.problem,
    )
