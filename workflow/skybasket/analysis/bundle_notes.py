"""Puts a run of bundles into words: how to read it, and what to try if it is empty or misleads."""

import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from skybasket.common.wording import counted, in_group, one_line
from skybasket.spec.options import BundleOptions, Selection
from skybasket.store import results
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

NEARLY_ALL, MOSTLY = 0.85, 0.5  # Of what a bundle earns: from one item, and from one customer.
EARNS = {"count": "how many of a bundle's items sold", "revenue": "a bundle's revenue", "profit": "a bundle's profit"}
MOST_NAMED = 3
CAVEAT = "This is association, not what a promotion would cause."


class Advice(NamedTuple):
    finding: str  # In plain words, for whoever reads the answer.
    fix: str = ""  # With options, for whoever runs the search.

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def bundles_legend(run: RunRow) -> list[str]:
    details, count = run["details"], run["pattern_count"]
    meaning = (details["utility_meaning"] or "").partition(":")[0]
    lines = [
        "By chance: the orders that baskets of these sizes explain.",
        f"Excess worth: {EARNS.get(meaning, 'what a bundle earns')} in the orders beyond those.",
    ]
    if details["has_customers"] and details["has_guests"]:
        lines.append("Each order without a customer counts as a customer.")
    if "split" in details:
        held, tested = details.get("held", 0), details.get("tested", 0)
        lines.append(f"Found in {details['split']}: {held:,} of {tested:,} held.")
        lines += [f"Not tested, since their groups have no later orders: {count - tested:,}."] * (tested < count)
    return [*lines, CAVEAT]


def advise_on_bundles(session: Session, run: RunRow) -> Iterator[Advice]:
    details, options = run["details"], BundleOptions(**run["parameters"])
    if options.holdout and not details["later_from"]:
        yield Advice(
            "These orders have no times, so the last in the file were held out.", "To go by time, load with --time."
        )
    if "min_customers" in options.given() and options.min_customers > 1 and not details["has_customers"]:
        yield Advice(
            "No customers are known.", "So --min-customers did nothing. To count them, load with --customer COLUMN."
        )
    if not run["pattern_count"]:
        yield _why_none(details, options, run["dataset"])
        return
    apart, carriers = results.names_apart(session, run["run_id"]), results.carriers(session, run["run_id"], NEARLY_ALL)
    unasked = [one for one in carriers if {*options.include}.isdisjoint(one[:2])]
    for item, label, share, rank, group in unasked[:MOST_NAMED]:
        yield Advice(
            f"{one_line(apart.get(item, label))} makes {int(100 * share)}% of what bundle {rank}{in_group(group)} "
            "earns.",
            f"If it is a fee, or nothing to promote, add --exclude {shlex.quote(item)}",
        )
    narrow = results.query(session, run, Selection(MOST_NAMED), f"top_customer_share > {MOSTLY}")
    if found := session.records(narrow):
        who = "customer" if any(one["customers"] for one in found) else "order"
        shares = [
            f"{int(100 * one['top_customer_share'])}% of bundle {one['rank']}{in_group(one['group_key'])}"
            for one in found
        ]
        yield Advice(f"A single {who} makes {', '.join(shares)}. Such a worth says little about other {who}s.")
    if details.get("too_rare"):
        yield Advice(
            f"Of those that did not hold, {details['too_rare']:,} had too few later orders to tell.", "Hold out more."
        )
    if details["has_times"] and not options.holdout:
        yield Advice("", "To see whether they hold on later orders, add --holdout 30%.")


def _why_none(details: dict[str, Any], options: BundleOptions, dataset: str) -> Advice:
    """By the first test that nothing passed."""
    funnel, level = Counter(details), f"--level {shlex.quote(details['levels'][-1])}" if details["levels"] else None
    broader = ["a wider scope"] * bool(options.since or options.until or options.last or options.only)
    broader += ["all groups together"] * options.is_grouped
    if options.level is None and not options.include:
        broader.append(f"categories, with {level}" if level else "categories, after loading with --levels")
    support = f"{options.min_support} of the orders"
    support = support if options.min_support.percent else counted(int(options.min_support.value), "order")
    often = f"Of the pairs in {support} or more ({funnel['frequent_pairs']:,})"
    included = one_line(" + ".join(options.include))

    tries = ["a lower --min-support", *broader]
    if options.include and not funnel["searched_groups"]:
        why = f"{included}, or all else, is in fewer than {support}"
    elif not funnel["frequent_pairs"]:
        why = f"No two items are together in {support}"
    elif not funnel["lifted_pairs"]:
        why = f"{often}, none sells {options.min_lift} times as often as baskets of their size explain"
        tries = [*["a lower --min-lift"] * (options.min_lift.value > 1), *tries]
    elif not funnel["links"]:
        why = f"{often}, {funnel['lifted_pairs']:,} sell more than expected, but by so little that it may be luck"
        tries = ["more orders", *tries]
    elif not funnel["links_across"]:
        why = f"All pairs that beat chance ({funnel['links']:,}) are within one {options.across}"
        tries = ["a narrower --across, or none"]
    elif not funnel["links_included"]:
        several, other = len(options.include) > 1, f" of another {options.across}" * bool(options.across)
        why = f"The items of {included} do not all beat chance with each other"
        why = why if several else f"No item{other} beats chance together with {included}"
        tries = [*["fewer items in --include"] * several, *["no --across"] * bool(other and not several), *tries]
    elif funnel["gaining_pairs"]:
        why = f"The pairs that beat chance and earn were all bought by fewer than {options.min_customers:,} customers"
        tries = ["a lower --min-customers, to see those habits"]
    elif len(options.include) > 2:
        why = f"No set with {included} beats chance, earns, and has enough customers"
        tries = ["fewer items in --include"]
    else:
        why = "The pairs that beat chance earn nothing, or lose money"
        tries = [f"`skybasket items {shlex.quote(dataset)} --sort loss`, to see which items lose"]
    return Advice(f"There is no bundle. {why}.", f"Try {'; or '.join(tries)}.")
