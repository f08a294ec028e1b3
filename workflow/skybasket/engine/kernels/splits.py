"""Kernel steps for an itemset's expected support: the most that chance gives any split of it into two parts.

A part's transactions are a list of the words in which it has any bit. The splits are searched depth first, an item at
a time. An item can only lower its part's counts, and with them the expected support, so most splits are never reached.
"""

from typing import Annotated, NamedTuple

from skybasket.engine.native import bit_count, step, wide
from skybasket.engine.records import Array, Floats, Int32s, Int64s, Record, Sample, record_type

WORD = record_type(index="i8", bits="i8")
# An item, with the part that it has joined. A slot gets a new `version` whenever it is filled, from the slot that had
# that part before. `left` and `right` are the slots of both parts so far, and `tried` counts the parts tried.
SLOT = record_type(
    item="i8", parent_version="i8", version="i8", size="i8", support="i8", left="i8", right="i8", tried="i8"
)
LABOUR = record_type(versions="i8", effort="i8", most_effort="i8")
NO_SLOT = -1
UNKNOWN = -1.0  # The expected support of a search that was given up.


class Occurrences(NamedTuple):
    """Where each item is. Item x has `words[starts[x]:starts[x + 1]]`, and is in `counts[x]` of each band."""

    sample: Sample
    starts: Int64s
    words: Annotated[Array, WORD]
    counts: Annotated[Int32s, 2]
    weights: Floats  # By band: 1 / (transactions x room).


class Bench(NamedTuple):
    """One thread's working space, with a slot, and a row of words and of counts, for each item of an itemset."""

    labour: Annotated[Record, LABOUR]
    slots: Annotated[Array, SLOT]
    words: Annotated[Array, WORD, 2]
    counts: Annotated[Int32s, 2]
    visits: Int64s  # By place: the last time that this customer was counted.
    stopped: Int64s


@step
def first_band(bands: Array, length: int) -> int:
    """The bands before it have no transaction that could hold an itemset of this length."""
    band = 0
    while band < len(bands) and bands[band].longest < length:
        band += 1
    return band


@step
def by_chance(found: Occurrences, first: int, left: Array, right: Array) -> float:
    """The sum over bands of n p q max(0, 1 - (1 - p)(1 - q) / d), from both parts' counts.

    Written in counts, it is the same to the last bit whichever part comes first.
    """
    total = 0.0
    for index in range(first, len(left)):
        band, one, other = found.sample.bands[index], float(left[index]), float(right[index])
        spare = band.room - (band.transactions - one) * (band.transactions - other)
        total += one * other * max(spare, 0.0) * found.weights[index]
    return total


@step
def _intersect(few: Array, many: Array, both: Array) -> int:
    """Each of the few words is sought among the many in leaps that double. Returns the number of words written."""
    size = at = 0
    for word in few:
        leap = 1
        while leap:
            if at + leap <= len(many) and many[at + leap - 1].index < word.index:
                at, leap = at + leap, 2 * leap
            else:
                leap >>= 1
        if at < len(many) and many[at].index == word.index:
            both[size].index, both[size].bits = word.index, word.bits & many[at].bits
            size += both[size].bits != 0
            at += 1
    return size


@step
def fill_slot(found: Occurrences, bench: Bench, depth: int, parent: int, item: int) -> None:
    """Add an item to a part. Itemsets in a row mostly share their first items, and so those slots."""
    slot, words, counts, labour = bench.slots[depth], bench.words[depth], bench.counts[depth], bench.labour
    parent_version = -1 if parent == NO_SLOT else bench.slots[parent].version
    if slot.item == item and slot.parent_version == parent_version:
        return
    labour.versions += 1
    slot.item, slot.parent_version, slot.version = item, parent_version, labour.versions
    own = found.words[found.starts[item] : found.starts[item + 1]]
    for band in range(len(counts)):
        counts[band] = found.counts[item, band] if parent == NO_SLOT else 0
    if parent == NO_SLOT:
        slot.size = len(own)
        for index, word in enumerate(own):
            words[index].index, words[index].bits = word.index, word.bits
    else:
        before = bench.words[parent, : bench.slots[parent].size]
        few, many = (own, before) if len(own) < len(before) else (before, own)
        slot.size = _intersect(few, many, words)
        labour.effort += len(few)
        for word in words[: slot.size]:
            counts[found.sample.band_of[word.index]] += bit_count(word.bits)
    labour.effort += slot.size + len(counts)
    slot.support = 0
    for count in counts:
        slot.support += count


@step
def expected_support(found: Occurrences, bench: Bench, items: Array, enough: float) -> float:
    """Of two or more items. It returns early with any value above `enough`."""
    slots, last, first = bench.slots, len(items) - 1, first_band(found.sample.bands, len(items))
    bench.labour.effort = 0
    fill_slot(found, bench, 0, NO_SLOT, wide(items[0]))
    slots[0].left, slots[0].right, slots[1].tried = 0, NO_SLOT, 0
    best, depth = 0.0, 1
    while depth and best <= enough:
        if bench.stopped[0] or bench.labour.effort > bench.labour.most_effort:
            return UNKNOWN
        slot, above = slots[depth], slots[depth - 1]
        if slot.tried == 2:
            depth -= 1
            continue
        to_left = slot.tried == 0 and (depth < last or above.right != NO_SLOT)
        slot.left, slot.right, slot.tried = (depth, above.right, 1) if to_left else (above.left, depth, 2)
        fill_slot(found, bench, depth, above.left if to_left else above.right, wide(items[depth]))
        if slot.right != NO_SLOT:
            if to_left and slot.support == slots[above.left].support:
                slot.tried = 2  # It costs the left part nothing, so it could do no better on the right.
            bound = by_chance(found, first, bench.counts[slot.left], bench.counts[slot.right])
            if depth == last:
                best = max(best, bound)
            if bound <= best:
                continue
        depth += 1
        slots[depth].tried = 0
    return best
