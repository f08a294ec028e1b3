"""Notices answers that will disappoint, and names the option to try."""

from __future__ import annotations

from skybasket.common.wording import flag
from skybasket.store import datasets, results
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

FEW = 10
CONSTRAINTS = ("min_length", "max_length", "min_support", "min_all_confidence", "include", "exclude")


def advise(session: Session, run: RunRow) -> list[str]:
    count, parameters = run["pattern_count"], run["parameters"]
    dataset = datasets.find(session, run["dataset"])
    if dataset and dataset.version == run["dataset_version"] and dataset.lines == dataset.transactions:
        return [
            "There are no baskets: every transaction has one item, so nothing sells together. If the id numbers lines, "
            "load again with a --transaction that names the order, or the customer and the day."
        ]
    if not count:
        fixes = ["lower --min-utility, or see what the best patterns earn with --top-k 20"] * (
            run["mode"] == "threshold"
        )
        if given := [flag(name) for name in CONSTRAINTS if name in parameters]:
            fixes.append(f"relax {' or '.join(given)}")
        return [f"No pattern qualifies. To find some, {'; or '.join(fixes)}."]
    rare, longest = results.rare_and_longest(session, run["run_id"], FEW)
    advice = []
    if 2 * rare > count and run["dataset_transactions"] >= 10 * FEW and "min_support" not in parameters:
        advice.append(
            f"{rare:,} of the {count:,} patterns occur in fewer than {FEW} transactions, so a few large orders "
            f"dominate this answer. For bundles that recur, add --min-support {FEW}."
        )
    if longest == 1 and "max_length" not in parameters:
        advice.append("Every pattern is a single item. For bundles, add --min-length 2.")
    return advice
