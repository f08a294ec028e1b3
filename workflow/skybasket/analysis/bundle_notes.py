"""Puts a run of bundles into words: how to read it, and what to try if it is empty or misleads."""

from __future__ import annotations

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from skybasket.common.wording import counted
from skybasket.spec.options import BundleOptions
from skybasket.store import results
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

NEARLY_ALL = 0.85  # Of a bundle's gains.
MOST_NAMED = 3
CAVEAT = "This is association, not what a promotion would cause."


def legend(run: RunRow) -> list[str]:
    """What to know while reading a run's bundles, if it has any."""
    details, count = run["details"], run["pattern_count"]
    if run["mode"] != "bundles" or not count:
        return []
    earns = (details["utility_meaning"] or "").partition(":")[0]
    earns = {"count": "items", "revenue": "revenue", "profit": "profit"}.get(earns, "utility")
    lines = [
        "By chance: the orders that baskets of these sizes explain. "
        f"Excess worth: the bundle's {earns} in the orders beyond those."
    ]
    if "held" in details:
        later = f"the last {details['later_transactions']:,}"
        if not details["later_from"]:
            later += " in the order of loading"
        elif BundleOptions(**run["parameters"]).is_grouped and run["parameters"]["holdout"].endswith("%"):
            later += ", each group by itself"
        else:
            later += f", from {details['later_from']} on"
        lines.append(
            f"Found in the first {counted(details['transactions'], 'order')} and tested on {later}: "
            f"{details['held']:,} of {count:,} held."
        )
    return [*lines, CAVEAT]


def advise_on_bundles(session: Session, run: RunRow) -> Iterator[str]:
    details, options = run["details"], BundleOptions(**run["parameters"])
    if "held" in details and not details["later_from"]:
        yield "These orders have no times, so --holdout took the last in the file. To go by time, load with --time."
    if "min_customers" in options.given() and options.min_customers > 1 and not details["has_customers"]:
        yield "No customers are known, so --min-customers did nothing. To count them, load with --customer COLUMN."
    if not run["pattern_count"]:
        yield _why_none(details, options)
        return
    named = set(options.include)
    carriers = results.carriers(session, run["run_id"], NEARLY_ALL)
    for item, label, share, rank in [one for one in carriers if not named & set(one[:2])][:MOST_NAMED]:
        bundle = "a bundle" if options.is_grouped else f"bundle {rank}"
        yield (
            f"{label} makes {int(100 * share)}% of what {bundle} earns. "
            f"If it is a fee, or nothing to promote, add --exclude {shlex.quote(item)}"
        )
    if details["has_times"] and not options.holdout:
        yield "To see whether they hold on later orders, add --holdout 30%."


def _why_none(details: dict[str, Any], options: BundleOptions) -> str:
    """By the first test that nothing passed."""
    funnel, level = Counter(details), f"--level {shlex.quote(details['levels'][-1])}" if details["levels"] else None
    broader = ["a wider scope"] * bool(options.since or options.until or options.last or options.only)
    broader += ["all groups together"] * options.is_grouped
    if options.level is None:
        broader.append(f"categories, with {level}" if level else "categories, after loading with --levels")
    support = f"{options.min_support}{' of the' * options.min_support.percent} orders"
    often = f"Of the {counted(funnel['frequent_pairs'], 'pair')} in {support} or more"

    tries = ["a lower --min-support", *broader]
    if options.include and not funnel["searched_groups"]:
        why = f"What --include names, or all else, is in fewer than {support}"
    elif not funnel["frequent_pairs"]:
        why = f"No two items are together in {support}"
    elif not funnel["lifted_pairs"]:
        why = f"{often}, none sells {options.min_lift} times as often as baskets of their size explain"
        tries = [*["a lower --min-lift"] * (options.min_lift.value > 1), *tries]
    elif not funnel["links"]:
        why = f"{often}, {funnel['lifted_pairs']:,} reach --min-lift, but all by so little that it may be luck"
        tries = ["more orders", *tries]
    elif not funnel["links_across"]:
        why = f"All pairs that beat chance ({funnel['links']:,}) are within one {options.across}"
        tries = ["a narrower --across, or none"]
    elif not funnel["links_included"]:
        several = len(options.include) > 1
        why = "The items of --include do not all beat chance with each other"
        why = why if several else f"No item beats chance together with {options.include[0]}"
        tries = [*["fewer of them"] * several, *tries]
    elif funnel["gaining_pairs"]:
        why = f"The pairs that beat chance and earn were all bought by fewer than {options.min_customers:,} customers"
        tries = ["a lower --min-customers, to see those habits"]
    elif len(options.include) > 2:
        why = "No set with all items of --include beats chance, earns, and has enough customers"
        tries = ["fewer of them"]
    else:
        why = "The pairs that beat chance earn nothing, or lose money"
        tries = ["`skybasket items --sort loss`, to see which items lose"]
    return f"There is no bundle. {why}. Try {'; or '.join(tries)}."
