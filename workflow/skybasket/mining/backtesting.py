"""Learns rules from earlier transactions, and scores their suggestions on later ones beside simpler rankings."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skybasket.analysis.listings import Listing
from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.progress import Progress
from skybasket.common.wording import counted
from skybasket.engine.records import Array
from skybasket.mining.kinds import load_kernels
from skybasket.mining.ruling import Ruling
from skybasket.mining.runner import budget_for
from skybasket.mining.watch import Watch
from skybasket.spec.figures import RankingScore
from skybasket.spec.options import BacktestOptions, ConnectOptions
from skybasket.store import datasets, holdout
from skybasket.store.database import Database, reported
from skybasket.store.session import Session

SHOWN, SUGGESTED = 2, 3
FEWEST_BASKETS = 30  # For a comparison.
STANDARD_ERRORS = 1.96  # For an interval of 95%.
CAVEAT = "This measures prediction, not added sales: these customers bought the items without any suggestion."


class _Ranking(NamedTuple):
    name: str
    score: str | None  # Of a rule. Without one there are only best sellers,
    sellers_by: str  # which are ranked by this.
    combined: str = "max"


OURS = _Ranking("skybasket", "score", "seller_rank", "sum")
BY_UTILITY = _Ranking("best sellers by utility", None, "seller_rank")
BY_ORDERS = _Ranking("best sellers by orders", None, "order_rank")
EXPECTED = _Ranking("expected utility", "amount / antecedent_support", "seller_rank")
CONFIDENCE = _Ranking("confidence", "support / antecedent_support", "order_rank")
RANKINGS = (OURS, EXPECTED, CONFIDENCE, BY_UTILITY, BY_ORDERS)


class _Outcomes(NamedTuple):
    """By basket, in the order of their groups."""

    group_id: Array
    hits: Array
    amount: Array
    has_rule: Array


def backtest(database: Database, name: str, options: BacktestOptions, progress: Progress) -> Listing[RankingScore]:
    """It stores nothing, and holds the database only to plan."""
    options = replace(options, max_length=min(options.max_length, SHOWN + 1))  # No longer rule could apply.
    with (
        reported(),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,  # Windows keeps a file that is mapped.
        Ruling.started(options, Path(folder)) as work,
    ):
        progress("Splitting the transactions", None)
        with database.read() as session, (watch := Watch(options, progress)).over(session):
            work.check(session, datasets.require(session, name))
            scope, dataset = work.scope, work.scope.dataset
            held = holdout.split(session, dataset, scope.chosen, options.holdout)
            held.announce()
            later = session.arrow(
                session.sql(
                    "rules/later_lines", lines=replace(scope, chosen=held.later).lines(session), shown=SHOWN,
                    items=scope.items(session), dataset_id=dataset.dataset_id, seed=options.seed,
                )
            )  # fmt: skip
            if not len(later):
                raise InputError(
                    f"None of the {counted(held.later_transactions, 'later transaction')} has {SHOWN + 1} items or "
                    f"more, so there is none to show {SHOWN} items of. Hold out more, or widen the scope."
                )
            work.scope = replace(scope, chosen=held.earlier)
            work.plan(session, budget_for(options))
        with watch.paused():
            load_kernels(options)
        with Database(ConnectOptions(":memory:")).open(False) as session, watch.over(session):
            outcomes = dict(_outcomes(session, work, later, watch))

    keys, unit = {group.group_id: group.key for group in work.frequent.totals}, float(dataset.unit)
    groups = np.unique(outcomes[OURS].group_id).tolist()
    rows = [_row(keys[number], one, outcomes[one], number, unit) for number in groups for one in RANKINGS]
    notes = [
        f"Learned from {held.words}.",
        f"Each later order of {SHOWN + 1} items or more showed {SHOWN} of them, and got {SUGGESTED} suggestions. "
        "A hit is one that it really had.",
        _verdict(outcomes, unit),
        CAVEAT,
    ]
    return Listing(RankingScore, rows, len(rows), notes).of(dataset)


def _outcomes(session: Session, work: Ruling, lines: Any, progress: Progress) -> Iterator[tuple[_Ranking, _Outcomes]]:
    items = session.temporary(
        "SELECT *, row_number() OVER (PARTITION BY group_id ORDER BY support DESC, item) AS order_rank "
        f"FROM {work.items(session)}"
    )
    later = session.temporary(f"FROM {session.held(lines)} LEFT JOIN {items} USING (group_id, item_id)")
    tables = {}
    for by_confidence in (False, True):  # Confidence is not held to the rules that expected utility keeps.
        work.search(progress, by_confidence)
        tables[by_confidence] = session.temporary(f"FROM {work.rules(session)}")
    progress("Scoring the suggestions", None)
    for one in RANKINGS:
        rules = f"SELECT * REPLACE ({one.score or 0} AS score) FROM {tables[one is CONFIDENCE]} WHERE {bool(one.score)}"
        sellers = f"SELECT group_id, code, {one.sellers_by} AS seller_rank FROM {items}"
        query = session.sql(
            "rules/outcomes", later=later, rules=rules, sellers=sellers, combined=one.combined, k=SUGGESTED
        )
        yield one, _Outcomes(*map(arrays.to_numpy, session.arrow(query).columns))


def _interval(values: Array) -> tuple[float, float | None, float | None]:
    """The mean, and its bounds if there are two values or more. Sorting keeps the order of the rows out of the sums."""
    values = np.sort(values)
    mean = float(values.mean())
    if len(values) < 2:
        return mean, None, None
    margin = STANDARD_ERRORS * float(values.std(ddof=1)) / len(values) ** 0.5
    return mean, mean - margin, mean + margin


def _row(key: str | None, ranking: _Ranking, outcomes: _Outcomes, group_id: int, unit: float) -> RankingScore:
    own = slice(*np.searchsorted(outcomes.group_id, [group_id, group_id + 1]))
    hits = outcomes.hits[own]
    return RankingScore(
        key, ranking.name, len(hits), int(hits.sum()), float((hits > 0).mean()),
        *_interval(outcomes.amount[own] * unit),
        float(outcomes.has_rule[own].mean()) if ranking.score else None,
    )  # fmt: skip


def _verdict(outcomes: dict[_Ranking, _Outcomes], unit: float) -> str:
    """Both rankings saw the same baskets, so their difference is surer than their own intervals suggest."""
    rival = max((BY_UTILITY, BY_ORDERS), key=lambda one: outcomes[one].amount.sum())
    ours, theirs = outcomes[OURS].amount, outcomes[rival].amount
    if not outcomes[OURS].has_rule.any():
        return "No basket had a rule, so all suggestions were best sellers. For some rules, lower --min-support."
    if len(ours) < FEWEST_BASKETS:
        return f"With only {counted(len(ours), 'basket')} to test on, these figures and their intervals say little."
    mean, low, high = _interval((ours - theirs) * unit)
    if low is None or high is None or low <= 0 <= high:
        return f"These baskets cannot tell skybasket's suggestions from the {rival.name}."
    times = f", or {ours.sum() / theirs.sum():.2f} times as much" if min(ours.sum(), theirs.sum()) > 0 else ""
    gap, least, most = (
        f"{one:,.2f}" if one >= 0.1 else f"{one:.2g}" for one in (abs(mean), *sorted((abs(low), abs(high))))
    )
    return (
        f"Per basket, skybasket's hits earned {gap} {'more' if mean > 0 else 'less'} than the "
        f"{rival.name} ({least} to {most}){times}."
    )
