"""What a report says first: the answer, in a few plain sentences."""

from collections.abc import Sequence
from datetime import date

from skybasket.analysis.bundle_notes import CAVEAT
from skybasket.common.wording import counted, in_group
from skybasket.output.report.entries import Entry, Record
from skybasket.output.report.vocabulary import criteria, money_of
from skybasket.spec.columns import BUNDLES, KINDS, RULES
from skybasket.spec.formats import mean
from skybasket.store.runs import RunRow


def coverage(run: RunRow, orders: int, groups: int) -> str:
    details = run["details"] or {}
    days = [f"{day.day} {day:%B %Y}" for day in map(date.fromisoformat, details.get("days") or ())]
    when = f" from {days[0]} to {days[1]}" if len(set(days)) > 1 else f" of {days[0]}" if days else ""
    text = f"It covers {counted(orders + details.get('later_transactions', 0), 'order')}{when}"
    text += f", in {counted(groups, 'group')}" * bool(groups) + ("." if days else ", which have no dates.")
    if "split" in details:
        text += f" The bundles were found and measured in {details['split']}."
    if narrowed := criteria(run, ("only", "exclude", "level", "include")):
        text += f" {narrowed[0].upper()}{narrowed[1:]}."
    return f"{text} {money_of(run).meaning}"


def lead(run: RunRow, records: Sequence[Record], entries: Sequence[Entry]) -> list[tuple[str, str, str]]:
    """Paragraphs, each as the text before a name, the name, and the text after it."""
    kind, count, amount = KINDS[run["mode"]], run["pattern_count"], money_of(run).amount.format

    def best(rows: Sequence[int]) -> tuple[Record, dict[str, str], str, str]:
        at = max(rows, key=lambda at: records[at][kind.lead])
        name = "the set of " * bool(entries[at].cells["many"]) + entries[at].brief
        return records[at], entries[at].cells, name, in_group(records[at]["group_key"])

    record, cells, name, where = best(range(len(records)))
    orders = counted(record["support"], "order")
    if kind is BUNDLES:
        return [(
            f"{_how_many_bundles(run, records)} {'The one worth most is' if count > 1 else 'It is'} ", name,
            f"{where}. It was in {orders}, where chance would give {cells['expected_support']}, and the extra orders "
            f"came to {amount(cells['excess_utility'])}.{' It did not hold later.' * (record['holds'] is False)}"
            + _on_all_bundles(run, records),
        )]  # fmt: skip
    if kind is RULES:
        return [(
            f"A rule says what to suggest for an order that has some items. The best of {count:,} is ", name,
            f"{where}: {cells['support']} of {cells['antecedent_support']} such orders had the suggested item too. "
            f"It came to {amount(cells['expected_utility'])} an order, on average over them all.",
        )]  # fmt: skip
    found = [(
        f"A pattern is a set of items bought in one order. Of the {count:,} found, the one that earns most is ",
        name, f"{where}, with {amount(cells['utility'])} from {orders}.",
    )]  # fmt: skip
    if record["length"] == 1 and (longer := [at for at, one in enumerate(records) if one["length"] > 1]):
        record, cells, name, where = best(longer)
        orders = counted(record["support"], "order")
        found.append((
            "The best here with several items is ", name,
            f"{where}, with {amount(cells['utility'])} from {orders}.",
        ))  # fmt: skip
    return found


def why_empty(run: RunRow, reasons: Sequence[str]) -> list[tuple[str, str, str]]:
    hope = "Looser limits, more orders or whole categories may give some."
    return [(" ".join(reasons), "", ""), (f"The run asked for: {criteria(run)}. {hope}", "", "")]


def _how_many_bundles(run: RunRow, records: Sequence[Record]) -> str:
    count, most = run["pattern_count"], run["parameters"]["top_k"]
    text = f"{counted(count, 'bundle')} here {'sell' if count > 1 else 'sells'} more often than chance explains."
    if all(one["rank"] < most for one in records):
        return text
    each = " in each group" * (records[0]["group_key"] is not None)
    return f"{text} Only the best {most:,}{each} {'were' if most > 1 else 'was'} asked for, so there may be more."


def _on_all_bundles(run: RunRow, records: Sequence[Record]) -> str:
    text, details = "", run["details"]
    if 1 < len(records) == run["pattern_count"] and "include" not in run["parameters"]:
        total = money_of(run).amount.format(mean(sum(one["excess_utility"] for one in records)))
        text += f" All {len(records):,} together come to {total} beyond chance."
    if details.get("tested"):
        text += f" Tested on later orders, {details['held']:,} of {details['tested']:,} held."
    return text


def caution(run: RunRow) -> str:
    kind = KINDS[run["mode"]]
    if kind is RULES:
        return (
            "Rules overlap, so do not add up their figures. They show what customers bought without any suggestion, "
            "not what a suggestion would add."
        )
    if kind is not BUNDLES:
        return (
            "Patterns overlap: one sale counts in every pattern that has it, so do not add up their figures. "
            "A pattern may earn a lot just because its items are popular."
        )
    if "include" in run["parameters"]:
        return f"These bundles share items, so do not add up their figures. {CAVEAT}"
    return f"No sale counts in two bundles, so their amounts can be added up. Their orders cannot. {CAVEAT}"
