"""A run's rows, from `running` to their removal."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.store.datasets import Dataset
from skybasket.store.session import Session

TABLES = (
    "stored_patterns", "stored_bundles", "stored_run_items", "stored_rules", "stored_rule_items", "stored_run_groups",
    "runs",
)  # fmt: skip
RANKED = 100_000  # Up to this many patterns are numbered by rank. Sorting more would cost more than the search.
# Runs that can stand in for each other. Rules cannot for patterns, nor for rules of other groups or of another level,
# and empty rules cannot for any.
_SERIES = (
    "CASE WHEN {0}.mode = 'rules' THEN concat('rules', {0}.parameters->'by', {0}.parameters->'per_group', "
    "{0}.parameters->'level', coalesce({0}.pattern_count, 1) = 0) ELSE '' END"
)

RunRow = dict[str, Any]  # A row of `mining.runs`.


def now() -> datetime:
    """Times are stored in UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


def start(session: Session, run_id: int, **values: Any) -> None:
    session.insert("runs", run_id=run_id, status="running", started_at=now(), **values)


def add_patterns(session: Session, run_id: int, patterns: str, rank: bool) -> None:
    """They keep their ids, unless those are to be their `rank` by utility."""
    pattern_id = "pattern_id"
    if rank:  # Lists are slow to sort and to compare, so only those of ties are.
        ties = "count(*) OVER (PARTITION BY group_id, layer, amount, support, length) AS ties"
        order = "group_id, layer, amount DESC, support DESC, length, if(ties > 1, list_sort(codes), NULL)"
        pattern_id, patterns = f"row_number() OVER (ORDER BY {order})", f"(SELECT *, {ties} FROM {patterns})"
    session.execute(
        f"INSERT INTO {session.mining}.stored_patterns SELECT {run_id}, {pattern_id}, group_id, nullif(layer, 0), "
        f"amount, support, length, codes FROM {patterns}"
    )


def add_bundles(session: Session, run_id: int, bundles: str) -> None:
    add_patterns(session, run_id, f"(SELECT *, 0 AS layer FROM {bundles})", rank=False)
    session.execute(
        f"INSERT INTO {session.mining}.stored_bundles BY NAME "
        f"SELECT {run_id} AS run_id, * EXCLUDE (group_id, amount, support, length, codes) FROM {bundles}"
    )


def add_rules(session: Session, run_id: int, rules: str, items: str) -> None:
    for table, rows in (("rules", rules), ("rule_items", f"(SELECT * EXCLUDE (item_id) FROM {items})")):
        session.execute(f"INSERT INTO {session.mining}.stored_{table} BY NAME SELECT {run_id} AS run_id, * FROM {rows}")


def add_items(session: Session, run_id: int, items: str) -> None:
    session.execute(
        f"INSERT INTO {session.mining}.stored_run_items SELECT {run_id}, code, item, label, support FROM {items}"
    )


def add_groups(session: Session, run_id: int, groups: str, dataset: Dataset) -> None:
    session.execute(
        f"INSERT INTO {session.mining}.stored_run_groups BY NAME "
        f"SELECT {run_id} AS run_id, $dataset AS dataset, $unit AS unit, * FROM {groups}",
        dataset=dataset.dataset, unit=dataset.unit,
    )  # fmt: skip


def finish(session: Session, run_id: int, status: str, **values: Any) -> None:
    session.update("runs", f"run_id = {run_id}", status=status, finished_at=now(), workspace=None, **values)


def mark_dead(session: Session, alive: Sequence[str]) -> None:
    """End the runs whose processes no longer hold their workspaces."""
    for run_id, token in session.rows(f"SELECT run_id, workspace FROM {session.mining}.runs WHERE status = 'running'"):
        if token not in alive:
            finish(session, run_id, "interrupted", error="Its process ended before the run did.")


def select(session: Session, condition: str = "true", limit: int | None = None, /, **parameters: Any) -> list[RunRow]:
    """Runs, newest first."""
    query = f"SELECT * EXCLUDE (workspace) FROM {session.mining}.runs WHERE {condition}"
    # Ordering so many columns takes DuckDB longer than finding a run, which is asked far more often.
    newest = "" if limit is None else f" ORDER BY run_id DESC LIMIT {int(limit)}"
    records = sorted(session.records(query + newest, **parameters), key=lambda record: -record["run_id"])
    for record in records:
        for name in ("parameters", "cluster", "details"):
            record[name] = record[name] and json.loads(record[name])
    return records


def require(session: Session, which: int | str | None, but_rules: bool = False) -> RunRow:
    """A run by its id. Or the newest succeeded run that has a name, or that is of a dataset, or of all; the last two
    may be asked not to be of rules."""
    found = [] if which is None else select(session, "run_id::VARCHAR = $which", which=str(which))
    if not found and isinstance(which, str):
        found = select(session, "status = 'succeeded' AND name = $which", 1, which=which)
    if not found and (which is None or isinstance(which, str)):
        own = "status = 'succeeded' AND ($which IS NULL OR dataset = $which)"
        found = select(session, f"{own} AND mode <> 'rules'", 1, which=which) if but_rules else []
        found = found or select(session, own, 1, which=which)
    if found:
        return found[0]
    if which is None:
        raise InputError("There is no succeeded run yet. Start one with `skybasket mine`, or check --db.")
    known = session.rows(f"SELECT DISTINCT unnest([dataset, name]) FROM {session.mining}.runs")
    names = [name for (name,) in known if name]
    raise InputError(
        f"There is no run {which!r}, and no succeeded run has that name or is of such a dataset."
        f"{near_matches(str(which), set(names) - {str(which)})} List runs with `skybasket runs`."
    )


def give_name(session: Session, run: RunRow, name: str) -> RunRow:
    """Make a name mean an earlier run, by taking it from its dataset's later ones."""
    session.execute(
        f"UPDATE {session.mining}.runs SET name = if(run_id = $run_id, $name, NULL) "
        "WHERE run_id = $run_id OR (run_id > $run_id AND dataset = $dataset AND name = $name AND mode = $mode)",
        run_id=run["run_id"],
        dataset=run["dataset"],
        mode=run["mode"],
        name=name,
    )
    return require(session, run["run_id"])


def highest_id(session: Session) -> int:
    """Of all that have been given, also to runs that were dropped since."""
    return session.value(
        f"SELECT greatest(max(last_value), (SELECT max(run_id) FROM {session.mining}.runs), 0) FROM duckdb_sequences() "
        "WHERE database_name = current_database() AND schema_name = 'mining' AND sequence_name = 'run_ids'"
    )


def is_of_later_version(session: Session, run_id: int | None, run: RunRow) -> bool:
    """Whether a later run saw a later version of a run's dataset. None stands for one with the same question and no
    rows. One that has been pruned did, if the dataset has changed at all."""
    later = select(
        session,
        "dataset = $dataset AND dataset_version > $version AND status = 'succeeded'",
        dataset=run["dataset"],
        version=run["dataset_version"],
    )
    if run_id is None:
        question = run["mode"], run["parameters"]
        return any(not one["pattern_count"] and (one["mode"], one["parameters"]) == question for one in later)
    is_pruned = run_id <= highest_id(session) and not select(session, f"run_id = {int(run_id)}")
    return any(is_pruned or one["run_id"] == run_id for one in later)


def require_succeeded(run: RunRow) -> None:
    if run["status"] != "succeeded":
        raise InputError(
            f"Run {run['run_id']} has no patterns: its status is {run['status']}. {run['error'] or ''}".strip()
        )


def require_patterns(run: RunRow, command: str) -> None:
    if run["mode"] == "rules":
        raise InputError(
            f"Run {run['run_id']} has rules, and `{command}` is for patterns and bundles. Name one of their runs, "
            "which `skybasket runs` lists."
        )


def outdated(session: Session, keep: int, days: float, dataset: str | None) -> list[RunRow]:
    """The finished runs older than `days` that have at least `keep` newer succeeded runs of their dataset and series.

    The newest succeeded run with each name is never among them.
    """
    newer = (
        f"SELECT count(*) FROM {session.mining}.runs AS later WHERE later.dataset = runs.dataset "
        "AND later.status = 'succeeded' AND later.run_id > runs.run_id "
        f"AND {_SERIES.format('later')} = {_SERIES.format('runs')}"
    )
    holds_its_name = f"name IS NOT NULL AND status = 'succeeded' AND ({newer} AND later.name = runs.name) = 0"
    return select(
        session, ("status <> 'running' AND ($dataset IS NULL OR dataset = $dataset) AND started_at <= $before "
        f"AND ({newer}) >= $keep AND NOT ({holds_its_name})"),
        dataset=dataset, keep=keep, before=now() - timedelta(min(days, 36_500)),
    )  # fmt: skip


def remove(session: Session, found: Sequence[RunRow]) -> list[int]:
    run_ids = sorted({run["run_id"] for run in found})
    for run in found:
        if run["status"] == "running":
            raise InputError(f"Run {run['run_id']} is still running. Stop it first.")
    for table in TABLES if run_ids else ():
        session.execute(f"DELETE FROM {session.mining}.{table} WHERE run_id IN ({', '.join(map(str, run_ids))})")
    known = f"SELECT dataset FROM {session.mining}.runs UNION SELECT dataset FROM {session.mining}.stored_datasets"
    session.execute(f"DELETE FROM {session.mining}.stored_files WHERE dataset NOT IN ({known})")
    return run_ids
