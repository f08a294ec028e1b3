"""Says how to read an answer. Notices those that will disappoint, and names the option to try."""

import shlex
from collections.abc import Iterator

from skybasket.analysis.bundle_notes import Advice, advise_on_bundles, bundles_legend
from skybasket.common.wording import flag, one_line
from skybasket.store import datasets, results
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

FEW = 10
FAVOURITE = 0.25  # The share of antecedents that one item may lead before that is pointed out.
FEWEST_PATTERNS, BEST = 5, 20  # One item dominates if most of the best patterns have it.
RULES_LEGEND = (
    "Expected utility: what the suggested item earns, for each order that has the others.",
    "Score: the same, with large baskets and rare orders discounted. `skybasket recommend` goes by it.",
)
TRY_BUNDLES = "For what sells together beyond chance, try `skybasket bundles`."
CONSTRAINTS = ("min_length", "max_length", "min_support", "min_all_confidence", "include", "exclude")


def legend(run: RunRow) -> list[str]:
    """What to know while reading a run's bundles or rules, if it has any."""
    if not run["pattern_count"]:
        return []
    return bundles_legend(run) if run["mode"] == "bundles" else list(RULES_LEGEND) * (run["mode"] == "rules")


def advise(session: Session, run: RunRow) -> list[Advice]:
    dataset = datasets.find(session, run["dataset"])
    if dataset and dataset.version == run["dataset_version"] and dataset.lines == dataset.transactions:
        return [
            Advice(
                "There are no baskets: every order has one item, so nothing sells together.",
                "If the id numbers lines, load again with a --transaction that names the order, or the customer and "
                "the day.",
            )
        ]
    if run["mode"] == "bundles":
        return list(advise_on_bundles(session, run))
    if run["mode"] == "rules":
        return _favourite(session, run) if run["pattern_count"] else [_why_no_rule(run)]
    return list(_on_patterns(session, run)) if run["pattern_count"] else [_why_no_pattern(run)]


def _on_patterns(session: Session, run: RunRow) -> Iterator[Advice]:
    count, parameters = run["pattern_count"], run["parameters"]
    rare, longest = results.rare_and_longest(session, run["run_id"], FEW)
    is_large = run["dataset_transactions"] >= 10 * FEW
    if 2 * rare > count and is_large and "min_support" not in parameters:
        yield Advice(
            f"{rare:,} of the {count:,} patterns occur in fewer than {FEW} orders, so a few large orders dominate "
            "this answer.",
            f"For patterns that recur, add --min-support {FEW}. {TRY_BUNDLES}",
        )
    elif count >= FEWEST_PATTERNS and is_large and "include" not in parameters:
        best = min(count, BEST)
        _, label, having = results.commonest_item(session, run["run_id"], best)
        if 2 * having > best:
            yield Advice(
                f"{one_line(label)} is in {having} of the {'best ' * (best < count)}{best} patterns.", TRY_BUNDLES
            )
    if longest == 1 and "max_length" not in parameters:
        yield Advice("Every pattern is a single item.", "For combinations, add --min-length 2.")


def _why_no_pattern(run: RunRow) -> Advice:
    fixes = ["lower --min-utility, or see what the best patterns earn with --top-k 20"] * (run["mode"] == "threshold")
    if given := [flag(name) for name in CONSTRAINTS if name in run["parameters"]]:
        fixes.append(f"relax {' or '.join(given)}")
    return Advice("No pattern qualifies.", f"To find some, {'; or '.join(fixes)}.")


def _why_no_rule(run: RunRow) -> Advice:
    parameters = run["parameters"]
    fixes = [f"lower --min-support from {parameters['min_support']}"]
    fixes += [f"relax {flag(name)}" for name in ("min_confidence", "include") if name in parameters]
    if run["details"]["levels"] and not parameters.keys() & {"level", "include"}:
        fixes.append(f"take categories, with --level {shlex.quote(run['details']['levels'][-1])}")
    return Advice("There is no rule, so only best sellers can be suggested.", f"To find some, {'; or '.join(fixes)}.")


def _favourite(session: Session, run: RunRow) -> list[Advice]:
    """A fee goes with everything, and would be suggested to everyone. Once one is excluded, the next is a product."""
    if "exclude" in run["parameters"] or (run["details"]["utility_meaning"] or "").startswith("count"):
        return []
    item, label, led, antecedents = results.commonest_suggestion(session, run["run_id"])
    if antecedents < FEW or led < FAVOURITE * antecedents:
        return []
    return [
        Advice(
            f"{one_line(label)} is the best suggestion for {led / antecedents:.0%} of the items that have rules.",
            f"If it is a fee, or nothing to suggest, add --exclude {shlex.quote(item)}",
        )
    ]
