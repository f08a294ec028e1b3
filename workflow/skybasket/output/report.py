"""Gathers what the HTML report shows. The page's own script, in page/, draws it with plotly.js."""

from __future__ import annotations

import itertools
import re
from typing import Any

from skybasket.analysis.advice import advise, legend
from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.common.jsontext import to_json
from skybasket.common.sqltext import folder
from skybasket.spec.columns import BUNDLES, KINDS, RULES
from skybasket.spec.options import Selection
from skybasket.store import results
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope
from skybasket.store.session import Session

SHOWN = 2000  # Patterns in the scatter and the table, besides the skyline's.
BARS, GROUPS, PER_GROUP = 15, 24, 5
FIRSTS = {"patterns": "amount DESC, support DESC, length, pattern_id", "bundles": "pattern_id"}


def gather(session: Session, run: RunRow) -> dict[str, Any]:
    run_id, kind = run["run_id"], KINDS[run["mode"]]
    apart = results.names_apart(session, run_id)

    def best(limit: int | None, *conditions: str) -> list[dict[str, Any]]:
        rows = session.records(results.query(session, run, Selection(limit, kind.lead), *conditions))
        for row, column in itertools.product(rows, (one for one in kind.columns if one.ids)):
            ids, labels = row[str(column.ids)], row[column.name]
            row[column.name] = list(map(apart.get, ids, labels)) if column.type == "list" else apart.get(ids, labels)
        return rows

    def picked_by(name: str, **parts: object) -> list[dict[str, Any]]:
        ids = ", ".join(str(one) for (one,) in session.rows(session.sql(name, run_id=run_id, **parts))) or "0"
        return best(None, f"pattern_id IN ({ids})")

    patterns = best(SHOWN)
    content = {
        "run": run, "advice": advise(session, run), "legend": legend(run), "noun": kind.noun, "lead": kind.lead,
        "columns": kind.shown, "patterns": patterns, "groups": [],
    }  # fmt: skip
    if kind is RULES:  # They have only the table, which names a row as it does a pattern.
        for rule in patterns:
            rule |= {
                "items": rule["antecedent"],
                "labels": rule["antecedent_labels"],
                "length": len(rule["antecedent"]),
            }
        return content

    bars = [pattern for pattern in patterns if pattern["length"] > 1][:BARS] or patterns[:BARS]
    groups = results.groups(session, run_id)
    if largest := groups[:GROUPS]:
        group_ids = ", ".join(str(group["group_id"]) for group in largest)
        firsts = picked_by("results/best_of_groups", group_ids=group_ids, few=PER_GROUP, order=FIRSTS[kind.view])
        for group in largest:
            group["patterns"] = [pattern for pattern in firsts if pattern["group_key"] == group["group_key"]]
    # The staircase is that of all the run's patterns, also those too small to be shown otherwise.
    return content | {
        "skyline": [] if kind is BUNDLES else picked_by("results/staircase"), "bars": bars,
        "shares": _shares(session, run, bars, groups), "groups": largest, "group_count": len(groups),
    }  # fmt: skip


def _shares(
    session: Session, run: RunRow, bars: list[dict[str, Any]], groups: list[dict[str, Any]]
) -> dict[int, dict[str, Any]] | None:
    """What each item earns in each bar's pattern. None if the lines that the run saw have been replaced."""
    if (scope := Scope.seen_by(session, run)) is None:
        return None
    values = {group["group_key"]: group["group_values"] for group in groups}
    scores = evaluate(session, scope, [Itemset(bar["items"], values.get(bar["group_key"])) for bar in bars])
    return {
        bar["pattern_id"]: dict(zip(bar["items"], score.parts, strict=True))
        for bar, score in zip(bars, scores, strict=True)
    }


def render(content: dict[str, Any]) -> str:
    from plotly.offline import get_plotlyjs

    page = folder("output") / "page"
    parts = {
        "style": (page / "report.css").read_text(encoding="utf-8"),
        "plotly": get_plotlyjs(),
        "script": (page / "report.js").read_text(encoding="utf-8"),
        "data": to_json(content).replace("<", "\\u003c"),  # So that no label can close the script element.
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda match: parts[match[1]], (page / "report.html").read_text(encoding="utf-8"))
