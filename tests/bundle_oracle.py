"""Bundles by brute force, straight from their definition and in exact fractions, and random shops to find them in."""

import functools
import itertools
import math
from collections import Counter, defaultdict
from fractions import Fraction

import pytest

import oracle


def band_of(size):
    start, width = 8, 2
    while size >= start + width:
        start += width
        width = 2 * width if start == 8 * width else width
    return size if size < 8 else start


def poisson_tail(support, expected):
    if not expected:
        return float(not support)
    counts = range(support, support + 2 * int(expected) + 100)
    return math.fsum(math.exp(n * math.log(expected) - float(expected) - math.lgamma(n + 1)) for n in counts)


class Shop:
    """`baskets` maps each transaction to its items' utilities."""

    def __init__(self, baskets):
        self.baskets, self.having, self.bands = baskets, defaultdict(set), defaultdict(set)
        for name, basket in baskets.items():
            self.bands[band_of(len(basket))].add(name)
            for item in basket:
                self.having[item].add(name)
        self.spread = {
            band: sum(
                share * (1 - share) for share in (Fraction(len(own & one), len(own)) for one in self.having.values())
            )
            for band, own in self.bands.items()
        }
        self.longest = {band: max(len(baskets[name]) for name in own) for band, own in self.bands.items()}
        self.expected, self.in_band = functools.cache(self._expected), functools.cache(self._in_band)

    def with_all(self, items):
        return set.intersection(*(self.having[item] for item in items))

    def _in_band(self, band, one, other):
        n, d = len(self.bands[band]), self.spread[band]
        p, q = Fraction(one, n), Fraction(other, n)
        return n * p * q * (max(0, 1 - (1 - p) * (1 - q) / d) if d else 1)

    def _expected(self, items):
        best = Fraction(0)
        for part in (one for size in range(1, len(items) // 2 + 1) for one in itertools.combinations(items, size)):
            sides, total = (self.with_all(part), self.with_all(set(items) - set(part))), 0
            for band, own in self.bands.items():
                if self.longest[band] >= len(items):
                    total += self.in_band(band, *(len(own & side) for side in sides))
            best = max(best, total)
        return best

    def beats_chance(self, items, min_lift, level):
        support, expected = len(self.with_all(items)), self.expected(items)
        return support >= Fraction(str(min_lift)) * expected and poisson_tail(support, expected) <= level


def baskets_of(lines, exclude=()):
    return {
        name: {item: utility for item, utility in basket.items() if item not in exclude}
        for name, basket in oracle.merged(lines).items()
    }


def bundles(
    lines, customers=None, categories=None, later=None, *, top_k=10, min_support=10, max_length=5, min_lift=1.25,
    min_customers=5, include=(), exclude=(),
):  # fmt: skip
    """In order, as `found` gives them. With `categories`, across those. `later` are the lines held out."""
    shop = Shop(baskets_of(lines, exclude))
    customers = {name: one for name, one in (customers or {}).items() if one and name in shop.baskets}
    least = oracle.amount(min_support, len(shop.baskets))
    frequent = sorted(item for item, own in shop.having.items() if len(own) >= least)

    @functools.cache
    def passes(items):
        level = 0.05 / (2 ** (len(items) - 1) * math.comb(len(frequent), len(items)))
        return len(shop.with_all(items)) >= least and shop.beats_chance(items, min_lift, level)

    def linked(one, other):
        return passes(tuple(sorted((one, other))))

    candidates, cliques = [], [(item,) for item in frequent]
    for _ in range(max_length - 1):
        cliques = [
            (*items, more) for items in cliques for more in frequent
            if more > items[-1] and all(linked(more, item) for item in items)
        ]  # fmt: skip
        for items in filter(passes, cliques):
            having = shop.with_all(items)
            utility = sum(shop.baskets[name][item] for name in having for item in items)
            excess = Fraction(utility) * (1 - shop.expected(items) / len(having))
            buyers = len({customers.get(name, (name,)) for name in having}) if customers else None
            apart = not categories or len({categories.get(item, (item,)) for item in items}) == len(items)
            if excess > 0 and set(include) <= set(items) and apart and (buyers is None or buyers >= min_customers):
                candidates.append((-excess, -len(having), len(items), items, utility, buyers))

    chosen, unused, test = [], set(frequent), later and Shop(baskets_of(later, exclude))
    for loss, _, _, items, utility, buyers in sorted(candidates):
        if len(chosen) == top_k or not unused >= set(items):
            continue
        having, expected = shop.with_all(items), shop.expected(items)
        add_ons = [
            other for other in sorted(unused - set(items))
            if 2 * len(having & shop.having[other]) >= len(having) and all(linked(other, item) for item in items)
        ]  # fmt: skip
        add_ons.sort(key=lambda other: -len(having & shop.having[other]))
        unused -= {*items, *add_ons} - set(include)
        figures = (float(expected), float(-loss), poisson_tail(len(having), expected))
        tried = (None, None, None)
        if test:
            tried = (
                len(test.with_all(items)),
                close(float(test.expected(items))),
                test.beats_chance(items, min_lift, 0.05),
            )
        chosen.append((list(items), add_ons, len(having), utility, buyers, *map(close, figures), *tried))
    return chosen


def close(value):
    return pytest.approx(value, rel=1e-9, abs=1e-300)


def found(run, group=None):
    return [
        (
            one.items, one.add_ons, one.support, one.utility, one.customers, one.expected_support, one.excess_utility,
            one.p_value, one.later_support, one.later_expected_support, one.holds,
        )
        for one in run.patterns(group=group)
    ]  # fmt: skip


def random_shop(rng, kind, prefix="t"):
    """Shuffled lines of (transaction, item, utility): baskets of many sizes, some with parts of overlapping sets."""
    items = rng.sample(["007", "7", "10", "9", "a", "B", "b", "é", "z z", "日", *map("i{}".format, range(50))], 60)
    weights = [rng.choice((0, 1, 1, 2)) for _ in items[:30]] + [rng.choice((3, 6, 20)) for _ in items[30:]]
    sets = [
        (rng.sample(items[:33], rng.randint(2, 6)), rng.uniform(0.03, 0.09), rng.choice((0.75, 0.9, 1)))
        for _ in range(7)
    ]
    lines, earners = [], rng.sample(items, 8)

    def earned(item):
        """Where most lines lose, a few items still carry some sets."""
        return 1 if kind == "ties" else oracle.UTILITIES[kind](rng) + 4 * (kind == "losses" and item in earners)

    for number in range(rng.randint(600, 900)):
        basket = rng.choices(items, weights, k=1 + int(rng.expovariate(1 / 9)))
        for members, share, kept in sets:
            if rng.random() < share:
                basket = basket[: len(basket) // 2] + [item for item in members if rng.random() < kept]
        basket = basket if kind != "ties" else sorted(set(basket))
        lines += [(f"{prefix}{number}", item, earned(item)) for item in basket]
    rng.shuffle(lines)
    return lines


def swapped(baskets, rng, rounds=10):
    """Items change places between baskets at random, which keeps every basket's size and every item's support."""
    held = [set(basket) for basket in baskets]
    cells = [[number, item] for number, basket in enumerate(baskets) for item in basket]
    for _ in range(rounds * len(cells)):
        one, other = rng.choice(cells), rng.choice(cells)
        if other[1] not in held[one[0]] and one[1] not in held[other[0]]:
            for number in (one[0], other[0]):
                held[number] ^= {one[1], other[1]}
            one[1], other[1] = other[1], one[1]
    assert Counter(item for _, item in cells) == Counter(item for basket in baskets for item in basket)
    return [sorted(basket) for basket in held]
