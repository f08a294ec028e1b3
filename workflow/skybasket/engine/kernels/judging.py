"""Kernels that weigh itemsets against chance: any given ones, or all pairs of a root."""

import math
from typing import Annotated, NamedTuple

from skybasket.engine.kernels.splits import (
    NO_SLOT,
    UNKNOWN,
    Bench,
    Occurrences,
    by_chance,
    expected_support,
    fill_slot,
    first_band,
)
from skybasket.engine.native import bit_count, fetch_and_add, kernel, log_gamma, step, wide
from skybasket.engine.records import PLACES, Array, Floats, Int32s, Int64s, Nodes, Record, UInt32s, record_type

VERDICT = record_type(support="i8", customers="i8", expected="f8", log_p="f8", passes="i8")
# `gains` is the pair's utility without its losses.
LINK = record_type(a="i4", b="i4", support="i8", utility="i8", gains="i8", expected="f8")
PAIR_TALLY = record_type(support="i8", utility="i8", gains="i8")
FUNNEL = record_type(frequent_pairs="i8", lifted_pairs="i8", links="i8")
ROUNDING = 1e-12  # Far above that of a sum over the bands. With it, a lift that equals the minimum reaches it.


class Standard(NamedTuple):
    """What an itemset needs to pass."""

    min_support: int
    min_lift: float
    log_limits: Floats  # By length: the logarithm of the largest p-value.


class Linking(NamedTuple):
    """One thread's working space while it looks for links."""

    funnel: Annotated[Record, FUNNEL]
    tallies: Annotated[Array, PAIR_TALLY]
    touched: UInt32s
    links: Annotated[Array, LINK]


@step
def log_tail(support: int, expected: float) -> float:
    """The logarithm of P(Poisson(expected) >= support). The smaller tail is summed, from its largest term."""
    if not support or not expected:
        return -math.inf if support else 0.0
    is_upper = support > expected
    count = support if is_upper else support - 1
    log_first = count * math.log(expected) - expected - log_gamma(count + 1.0)
    term = total = 1.0
    while term > 1e-17 * total:
        term *= expected / (count + 1) if is_upper else count / expected
        count += 1 if is_upper else -1
        total += term
    return log_first + math.log(total) if is_upper else math.log1p(-math.exp(log_first) * total)


@step
def _is_lifted(standard: Standard, support: int, expected: float) -> bool:
    return support >= standard.min_lift * expected * (1 - ROUNDING)


@step
def _customers(found: Occurrences, bench: Bench, words: Array) -> int:
    bench.labour.versions += 1
    count, visit = 0, bench.labour.versions
    for word in words:
        bits = word.bits
        while bits:
            customer = found.sample.customers[word.index * PLACES + bit_count((bits & -bits) - 1)]
            count += bench.visits[customer] != visit
            bench.visits[customer] = visit
            bits &= bits - 1
    return count


@kernel
def weigh(
    found: Occurrences, bench: Bench, standard: Standard, lengths: Int32s, items: Int32s, enough: Floats,
    verdicts: Annotated[Array, VERDICT],
) -> None:  # fmt: skip
    """Write each itemset's verdict. That of one whose expected support is above its `enough` stays blank."""
    start = 0
    for index, length in enumerate(lengths):
        own, verdict = items[start : start + length], verdicts[index]
        start += length
        expected = expected_support(found, bench, own, enough[index])
        if expected > enough[index]:
            continue
        verdict.expected = expected
        if expected == UNKNOWN:
            continue
        for depth, item in enumerate(own):
            fill_slot(found, bench, depth, depth - 1 if depth else NO_SLOT, wide(item))
        whole = bench.slots[len(own) - 1]
        support = verdict.support = whole.support
        verdict.log_p = log_tail(support, expected)
        verdict.passes = (
            support >= standard.min_support
            and _is_lifted(standard, support, expected)
            and verdict.log_p <= standard.log_limits[length]
        )
        if len(found.sample.customers):
            verdict.customers = _customers(found, bench, bench.words[len(own) - 1, : whole.size])


@kernel
def link(root: Nodes, cursor: Int64s, found: Occurrences, standard: Standard, space: Linking, time_slice: int) -> int:
    """Walk the utility-lists that this thread takes through `cursor`, for one time slice. Writes the pairs that pass,
    and returns their number."""
    funnel, tallies, touched, links = space.funnel, space.tallies, space.touched, space.links
    first = first_band(found.sample.bands, wide(2))
    written = effort = 0
    while effort < time_slice and written + len(tallies) <= len(links):
        item = fetch_and_add(cursor, 1)
        if item >= len(root.columns):
            break
        count = 0
        for entry in root.entries[root.columns[item].start : root.columns[item].stop]:
            own, cells = root.cells[entry.cell].utility, root.cells[entry.cell + 1 : root.rows[entry.row].stop]
            effort += len(cells) + 1
            for cell in cells:
                tally = tallies[cell.column]
                touched[count] = cell.column
                count += tally.support == 0
                tally.support += 1
                tally.utility += own + cell.utility
                tally.gains += max(own, 0) + max(cell.utility, 0)
        for other in touched[:count]:
            tally = tallies[other]
            if tally.support >= standard.min_support:
                funnel.frequent_pairs += 1
                effort += len(found.weights)
                expected = by_chance(found, first, found.counts[item], found.counts[other])
                if _is_lifted(standard, tally.support, expected):
                    funnel.lifted_pairs += 1
                    if log_tail(tally.support, expected) <= standard.log_limits[2]:
                        pair = links[written]
                        pair.a, pair.b, pair.expected = item, other, expected
                        pair.support, pair.utility, pair.gains = tally.support, tally.utility, tally.gains
                        written += 1
            tally.support = tally.utility = tally.gains = 0
    funnel.links += written
    return written
