"""Writes a change to the store, with what the dataset must remember of its reading."""

from dataclasses import replace
from typing import Any

from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.lines.record import Lines
from skybasket.loading.request import Request, recorded
from skybasket.loading.summary import LoadSummary, summarise
from skybasket.loading.write.change import Change
from skybasket.spec.options import DeleteOptions
from skybasket.store import datasets, deletion, loads, missing, rejects
from skybasket.store.provenance import FileMark, Provenance
from skybasket.store.session import Session
from skybasket.store.writer import DatasetWriter

MOST_REMEMBERED = 1000  # Columns of a header. A matrix has one for each item.


def keep_as_it_is(session: Session, inputs: Inputs) -> LoadSummary:
    request = inputs.request
    datasets.remember_files(session, request.name, inputs.paths)
    if request.base and request.mode == "refresh":
        datasets.update(session, request.base, command="load")
    if request.mode != "follow":
        loads.record(session, request.name, request.mode, inputs.source or str(request.origin))
    return summarise(session, inputs, changed=False, transactions_expired=_expire(session, request))


def write_change(session: Session, change: Change) -> LoadSummary:
    lines, batch, request, inputs = change.lines, change.batch, change.lines.request, change.lines.rows.inputs
    datasets.remember_files(session, request.name, inputs.paths)
    counts: dict[str, Any] = {"rows_rejected": change.rejected}
    added = removed = 0
    if request.continued:
        counts["transactions_already_loaded"] = batch.known - batch.replaced
    if change.is_news:
        added = batch.new
        removed = change.removal.size if change.removal else 0
        if request.stored and not batch.base:
            removed = request.stored.transactions
        counts["lines_merged"] = batch.new_lines - _write(session, change)
        counts["returns"], amount = session.row(f"SELECT count(*), coalesce(sum(amount), 0) FROM {batch.returns}")
        counts["utility_returned"] = amount * lines.unit
    elif request.base and not request.continued:
        datasets.update(session, request.base, **_description(change))
    elif request.base and lines.rows.latest_change:
        provenance = replace(request.remembered, latest_change=lines.rows.latest_change)
        datasets.update(session, request.base, provenance=provenance.to_json())
    _write_rejects(session, change)

    since = request.window.since if request.window else None
    if change.is_news or request.mode != "follow":
        loads.record(
            session,
            request.name,
            "create" if not request.stored else request.mode.replace("follow", "refresh"),
            inputs.source,
            since=since,
            added=added,
            replaced=batch.replaced,
            removed=removed,
            rejected=change.rejected,
        )
    if request.continued:
        counts |= {"transactions_replaced": batch.replaced, "transactions_removed": removed, "synced_since": since}
    expired = _expire(session, request)
    return summarise(
        session, inputs, change.is_news, lines, transactions_added=added, transactions_expired=expired, **counts
    )


def _write(session: Session, change: Change) -> int:
    """Returns the number of lines."""
    lines, batch, listed = change.lines, change.batch, change.listed.table
    name, old = lines.request.name, lines.request.stored
    # Versions go on counting after a drop, for as long as runs remember the earlier ones.
    seen = session.value(f"SELECT max(dataset_version) FROM {session.mining}.runs WHERE dataset = $name", name=name)
    version = max(old.version if old else 0, seen or 0) + 1
    if old and not batch.base:
        datasets.remove(session, old)

    writer, description = DatasetWriter(session, batch.base, batch.unit), _description(change)
    if change.removal:
        writer.remove_transactions(f"SELECT tid FROM {change.removal.table}")
    if lines.request.mode == "sync" and batch.base:
        lacking = change.removal and f"FROM {change.removal.table} WHERE NOT is_dropped"
        missing.remember(session, batch.base, lacking if lines.request.window else None)
    count = batch.write(writer)
    if change.removal or batch.replaced or (batch.known and lines.spoiled):
        writer.remove_unused()
    if listed:
        writer.add_listed(listed)
    if lines.label or lines.levels or listed or batch.base:
        writer.name_items(description["levels"], lines.request.options.merge_case)
    writer.describe(
        version, dataset=name, group_columns=lines.group_columns, next_tid=batch.first_tid + batch.new, **description
    )
    return count


def _write_rejects(session: Session, change: Change) -> None:
    """The bad rows of a transaction that has been read again are replaced too."""
    lines, request = change.lines, change.lines.request
    if request.corrects and rejects.has_any(session, request.name):
        tables = [change.batch.transactions, lines.dropped, lines.spoiled, change.removal and change.removal.table]
        read = " UNION ALL ".join(f"SELECT transaction::VARCHAR FROM {table}" for table in tables if table)
        rejects.forget_transactions(session, request.name, read)
        if request.mode == "sync":
            sources = [source.name for table in lines.rows.inputs.tables for source in table.sources]
            rejects.forget_days(session, request.name, request.window and request.window.since, sources)
    for table in lines.rejects:
        rejects.add(session, request.name, datasets.require(session, request.name).version, table)


def _expire(session: Session, request: Request) -> int:
    """Returns how many transactions --keep-days has removed."""
    if not (days := request.changing.keep_days):
        return 0
    dataset = datasets.require(session, request.name)
    return deletion.delete(session, dataset, DeleteOptions(keep_days=days), is_routine=True).removed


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
        latest_change=lines.rows.latest_change or earlier.latest_change,
        order_columns=[*dict.fromkeys([*earlier.order_columns, *lines.rows.order_columns])],
    )
    reading: dict[str, Any] = {
        "options": recorded(request.options),
        "columns": inputs.columns,
        "header": list(inputs.lines.sources[0].columns[:MOST_REMEMBERED]),
        "meanings": [inputs.meaning],
    }
    if request.continued:
        if request.changing.sync == "all" and not lines.spoiled:  # No line is left that was read in another way.
            first = {name: value for name, value in (earlier.options or {}).items() if name == "merge_case"}
            grown = earlier = replace(grown, **reading | {"options": first | reading["options"]})
        is_new = earlier.meanings and not inputs.meaning.is_among(earlier.meanings)
        meanings = [*earlier.meanings, inputs.meaning] if is_new else earlier.meanings
        if request.mode == "sync" and inputs.source == request.continued.source:
            return replace(grown, is_edited=True, meanings=meanings)
        return replace(grown, has_batches=True, meanings=meanings)
    return replace(
        grown,
        **reading,
        key_parts=inputs.key_parts,
        has_only_returns=lines.has_only_returns,
        guest_ids=list(lines.customers.guest_ids),
        refused_label=lines.refused_label,
        time_problem=lines.times.problem,
    )
