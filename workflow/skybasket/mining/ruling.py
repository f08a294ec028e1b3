"""The work of `rules`: tid lists and sizes from SQL, a search for each group, and rules spooled until stored."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skybasket.common import arrays
from skybasket.common.errors import InputError
from skybasket.common.machine import available_cores
from skybasket.common.progress import Progress, Report
from skybasket.engine.goals import Threshold, TooManyPatterns
from skybasket.engine.memory import BYTES_PER_LINE, Budget
from skybasket.engine.patterns import Patterns
from skybasket.engine.records import COUNTERS, RULE, RULE_LIMITS, UNLIMITED, Array, Record, blank
from skybasket.mining import writeback
from skybasket.mining.frequent import Frequent, Share
from skybasket.mining.plan import included
from skybasket.mining.spool import Spool
from skybasket.spec.options import RuleOptions
from skybasket.store import runs
from skybasket.store.datasets import Dataset
from skybasket.store.runs import RunRow
from skybasket.store.scope import Scope
from skybasket.store.session import Session

EXTRAS = {name: RULE[name] for name in RULE.names or ()}
# Items spooled before a run makes sure, by only counting, that its answer is within the limit. Choosing each
# antecedent's best rules takes far longer than seeing that it has enough.
UNCOUNTED_RULE_ITEMS = 3_000_000


class Ruling:
    """An item's code is one more than its position. Those without the minimum support come after all that have it."""

    algorithm = "auto"

    def __init__(self, options: RuleOptions, folder: Path, spool: Spool) -> None:
        self.options, self.folder, self.spool = options, folder, spool
        self.threads = options.threads or available_cores()

    @classmethod
    @contextmanager
    def started(cls, options: RuleOptions, folder: Path) -> Iterator[Ruling]:
        with closing(Spool(folder / "rules.pickle", options.max_patterns, EXTRAS)) as spool:
            yield cls(options, folder, spool)

    def accepts(self, earlier: RunRow) -> bool:
        return earlier["pattern_count"] <= self.options.max_patterns

    def check(self, session: Session, dataset: Dataset) -> None:
        self.scope = Scope.asked(session, dataset, self.options)
        self.include = included(session, self.scope, self.options)
        self.details = writeback.describe(session, self.scope)
        if len(self.include) == self.options.max_length:
            raise InputError(
                f"--include fills --max-length {self.options.max_length}, which counts the suggested item too. "
                f"Add --max-length {len(self.include) + 1}."
            )

    def plan(self, session: Session, budget: Budget) -> None:
        scope = self.scope.for_reuse(session)
        self.frequent, self.budget = Frequent(session, scope, self.options.min_support), budget
        budget.require(BYTES_PER_LINE * self.frequent.most_lines(self.threads))
        self.lines = self.frequent.lines(session, scope, self.folder / "lines", by_item=False)
        table = session.arrow(f"SELECT tid, size FROM ({session.sql('chance/sizes', lines=scope.lines(session))})")
        self.sizes = np.zeros(scope.dataset.next_tid, np.int32)
        self.sizes[arrays.to_numpy(table["tid"])] = arrays.to_numpy(table["size"])

    def _limits(self, share: Share, by_confidence: bool) -> Record:
        options, confidence = self.options, self.options.min_confidence
        exact = confidence.share if confidence else Fraction(0)
        near = exact.limit_denominator(UNLIMITED)  # No rule's confidence lies between the two.
        return blank(
            RULE_LIMITS, min_support=share.min_support, numerator=near.numerator, denominator=near.denominator,
            strict=near < exact, longest=options.max_length - 1, keep=options.keep or UNLIMITED,
            by_confidence=by_confidence, most_rules=options.max_patterns, unit=float(self.scope.dataset.unit),
        )  # fmt: skip

    def _spool(self, share: Share, antecedents: Patterns, rules: Array) -> None:
        extras = {name: rules[name].copy() for name in EXTRAS}
        extras["consequent"] += share.first + 1
        self.spool.add(share.group_id, share.first, antecedents, extras)

    def _pass(self, by_confidence: bool, count_only: bool, report: Report) -> Counter[str]:
        from skybasket.engine.pool import Pool
        from skybasket.engine.rules import RuleSearch, RuleWorker

        goal = Threshold(0, lambda *_: None, self.spool.count)
        goal.count_only, supports, amounts = count_only, self.frequent.items["support"], self.frequent.items["amount"]
        searches = [
            RuleSearch(
                goal, partial(self.lines.read, share), self.sizes, supports[share.rows], amounts[share.rows],
                share.required, self._limits(share, by_confidence), partial(self._spool, share),
            )
            for share in self.frequent.shares(self.include)
        ]  # fmt: skip
        return Pool(RuleWorker, self.threads, self.budget).run(searches, report)

    def search(self, progress: Progress, by_confidence: bool = False) -> tuple[int, int]:
        """Each antecedent keeps its best by expected utility or, for a baseline, `by_confidence`."""
        uncounted = UNCOUNTED_RULE_ITEMS if self.options.keep else None
        try:
            self.counters = self.spool.fill(partial(self._pass, by_confidence), uncounted, progress, "rules")
        except TooManyPatterns:
            options = self.options
            fixes = ["Raise --min-support", *["lower --max-length"] * (options.max_length > 2)]
            fixes.append("lower --keep" if options.keep else "keep only each antecedent's best with --keep 20")
            raise InputError(
                f"There are more than {options.max_patterns:,} rules, so none were stored. {', or '.join(fixes)}. "
                "To allow more, raise --max-patterns."
            ) from None
        return self.spool.size, self.spool.items

    def rules(self, session: Session) -> str:
        """A subquery of what was found, to be read once."""
        return (
            "(SELECT group_id, codes AS antecedent, consequent, support, antecedent_support, amount, score "
            f"FROM {session.stream(self.spool.schema, self.spool.batches())})"
        )

    def items(self, session: Session) -> str:
        """A subquery of every item, with its code and its rank among its group's best sellers."""
        frequent = self.frequent
        others = np.delete(np.arange(len(frequent.items)), frequent.rows)
        items = frequent.items.named(session, np.concatenate((frequent.rows, others)))
        return f"({session.sql('rules/sellers', items=items, frequent=len(frequent.rows))})"

    def store(self, session: Session, run_id: int) -> dict[str, Any]:
        runs.add_rules(session, run_id, self.rules(session), self.items(session))
        writeback.write_groups(session, run_id, self.frequent.totals, self.scope.dataset)
        details = self.details | {
            "transactions": sum(group.transactions for group in self.frequent.totals),
            "frequent_items": len(self.frequent.rows),
        }
        return {
            "details": json.dumps(details), "pair_twu_source": "engine", "threads": self.threads,
            **{name: self.counters[name] for name in COUNTERS},
        }  # fmt: skip
