"""The queries behind every reading of a run's result."""

import itertools
from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.common.sqltext import literal
from skybasket.spec.columns import KINDS, PATTERNS, RULES, ResultKind
from skybasket.spec.options import Selection
from skybasket.store.levels import resolve_item
from skybasket.store.runs import RunRow
from skybasket.store.scope import lines_asked
from skybasket.store.session import Session


def query(session: Session, run: RunRow, selection: Selection, *conditions: str) -> str:
    """Of the columns of the run's kind of result, in order."""
    kind, limit = KINDS[run["mode"]], selection.limit
    wanted = [f"run_id = {run['run_id']}", *conditions]
    wanted += [_has_item(session, run, name) for name in selection.item]
    if selection.group is not None:
        wanted.append(_in_group(session, run["run_id"], selection.group))
    rows, order = f"FROM {session.mining}.{kind.view} WHERE {' AND '.join(wanted)}", _order(kind, selection.sort)
    if order[0] == "group_key" and lines_asked(run).is_grouped:
        keys = ", ".join(literal(group["group_key"]) for group in groups(session, run["run_id"]))
        order[0] = f"group_key::ENUM({keys})"
    if limit:
        # Naming the items of millions of rows is slow. The keys before the first list tell which few can matter.
        lists, lead = {column.name for column in kind.columns if column.type == "list"}, kind.lead
        cheap = ", ".join(itertools.takewhile(lambda key: key not in lists, order))
        least = session.value(f"SELECT min({lead}) FROM (SELECT {lead} {rows} ORDER BY {cheap} LIMIT {limit})")
        rows += f" AND {lead} >= '{least or 0}'"
    ordered = f"SELECT {', '.join(column.name for column in kind.columns)} {rows} ORDER BY {', '.join(order)}"
    return ordered if limit is None else f"{ordered} LIMIT {limit}"


def _order(kind: ResultKind, sort: str | None) -> list[str]:
    """Best first by a measure, or by default section by section."""
    if sort is None:
        return [*kind.sections, *kind.ranking]
    spellings = {name.replace("_", "-"): name for name in kind.sorts.values()} | kind.sorts
    if (name := spellings.get(sort.lower().replace("_", "-"))) is None:
        raise InputError(f"--sort must be one of {', '.join(kind.sorts)}, not {sort!r}.")
    return [f"{name} DESC NULLS LAST", *kind.ranking]


def _has_item(session: Session, run: RunRow, name: str) -> str:
    """A bundle also has its add-ons, and a rule its consequent."""
    run_id, kind = run["run_id"], KINDS[run["mode"]]
    items, patterns = (
        f"{session.mining}.stored_{table} WHERE run_id = {run_id}"
        for table in ("rule_items" if kind is RULES else "run_items", "patterns")
    )
    item = literal(resolve_item(session, f"(FROM {items})", "item", name, f"run {run_id}'s {kind.noun}s"))
    if kind is not PATTERNS:
        return f"list_contains({kind.members}, {item})"
    return (
        f"pattern_id IN (SELECT pattern_id FROM (SELECT pattern_id, unnest(codes) AS code FROM {patterns}) "
        f"WHERE code IN (SELECT code FROM {items} AND item = {item}))"
    )


def _in_group(session: Session, run_id: int, key: str) -> str:
    keys = [group["group_key"] for group in groups(session, run_id)]
    if key not in keys:
        raise InputError(f"Run {run_id} has no group {key!r}.{near_matches(key, keys)}")
    return f"group_key = {literal(key)}"


def groups(session: Session, run_id: int) -> list[dict[str, Any]]:
    """In their natural order. A run without groups has none."""
    return session.records(session.sql("results/groups", run_id=run_id))


def transaction_count(session: Session, run_id: int) -> int:
    return session.value(f"SELECT sum(transactions) FROM {session.mining}.stored_run_groups WHERE run_id = {run_id}")


def names_apart(session: Session, *run_ids: int) -> dict[str, str]:
    """What to show for the items of some runs that share a label: the label with the id."""
    shown = r"regexp_replace(coalesce(label, item), '\s+', ' ', 'g')"
    return dict(
        session.rows(
            "SELECT item, format('{} ({})', label, item) FROM "
            f"(SELECT run_id, item, label FROM {session.mining}.stored_run_items UNION ALL "
            f"SELECT run_id, item, label FROM {session.mining}.stored_rule_items WHERE is_frequent) "
            f"WHERE run_id IN ({', '.join(map(str, run_ids))}) "
            f"QUALIFY count(DISTINCT item) OVER (PARTITION BY {shown}) > 1 AND label IS NOT NULL ORDER BY run_id"
        )
    )


def rare_and_longest(session: Session, run_id: int, few: int) -> tuple[int, int]:
    """How many patterns are in fewer than `few` transactions, and the greatest length."""
    return session.row(
        f"SELECT count(*) FILTER (support < {few}), max(length) FROM {session.mining}.stored_patterns "
        f"WHERE run_id = {run_id}"
    )


def commonest_item(session: Session, run_id: int, best: int) -> tuple[str, str, int]:
    """The id and label of the item that most of a run's `best` patterns have, and how many have it."""
    return session.row(session.sql("results/commonest_item", run_id=run_id, best=best))


def carriers(session: Session, run_id: int, least: float) -> list[tuple[str, str, float, int, str | None]]:
    """The items that make at least this share of a bundle: id, label, share, and that bundle's rank and group."""
    return session.rows(session.sql("results/carriers", run_id=run_id), least=least)


def commonest_suggestion(session: Session, run_id: int) -> tuple[str, str, int, int]:
    """The id and label of the item that most often scores best, for how many antecedents, and of how many."""
    return session.row(session.sql("rules/favourite", run_id=run_id))
