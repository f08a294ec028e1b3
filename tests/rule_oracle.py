"""Rules and suggestions by brute force, straight from their definitions."""

import itertools
from collections import Counter, defaultdict
from fractions import Fraction

import pytest

import oracle
from bundle_oracle import baskets_of, close


def rules(lines, *, min_support=5, min_confidence=0, max_length=2, keep=20, include=(), exclude=()):
    """By antecedent and consequent: support, confidence, lift, expected utility and score."""
    baskets = list(baskets_of(lines, exclude).values())
    least, having = oracle.amount(min_support, len(baskets)), defaultdict(list)
    for basket in baskets:
        for length in range(1, max_length):
            for antecedent in itertools.combinations(sorted(basket), length):
                having[antecedent].append(basket)

    found = {}
    for antecedent, own in having.items():
        candidates = []
        for item in {item for basket in own for item in basket} - set(antecedent):
            both = [basket for basket in own if item in basket]
            confidence, earned = Fraction(len(both), len(own)), Fraction(sum(basket[item] for basket in both))
            if (
                len(both) >= least
                and confidence >= oracle.amount(min_confidence, 1)
                and set(include) <= set(antecedent)
            ):
                candidates.append((-earned, -len(both), item, both, confidence))
        for loss, _, item, both, confidence in sorted(candidates, key=lambda one: one[:3])[: keep or None]:
            alone = having[item,]
            weight, whole = (sum(Fraction(1, len(basket)) for basket in some) for some in (both, own))
            here = sum(Fraction(basket[item]) / len(basket) for basket in both) / weight
            usual = Fraction(sum(basket[item] for basket in alone)) / len(alone)
            score = weight / whole * (len(both) * here + 20 * usual) / (len(both) + 20)
            score = score if loss < 0 else -loss / len(own)
            figures = (confidence, confidence * len(baskets) / len(alone), -loss / len(own))
            found[antecedent, item] = (
                len(both), *(close(float(one)) for one in figures), pytest.approx(float(score), rel=1e-6, abs=1e-12),
            )  # fmt: skip
    return found


def found(run, group=None):
    own = run.patterns(group=group)
    by_items = {
        (tuple(one.antecedent), one.consequent): (
            one.support,
            one.confidence,
            one.lift,
            one.expected_utility,
            one.score,
        )
        for one in own
    }
    assert len(by_items) == len(own)
    return by_items


def best_sellers(lines, by="utility"):
    earned, supports = Counter(), Counter()
    for basket in baskets_of(lines).values():
        earned.update(basket)
        supports.update(basket.keys())
    if by == "orders":
        return sorted(supports, key=lambda item: (-supports[item], item))
    return sorted(
        (item for item in earned if earned[item] > 0), key=lambda item: (-earned[item], -supports[item], item)
    )


def suggestions(scores, sellers, basket, k, combined=sum):
    """`scores` are by antecedent and consequent. Returns each item with whether a rule gave it."""
    matched = defaultdict(list)
    for (antecedent, item), score in scores.items():
        if set(antecedent) <= set(basket) and item not in basket:
            matched[item].append(score)
    totals = {item: combined(own) for item, own in matched.items() if combined(own) > 0}
    places = {item: place for place, item in enumerate(sellers)}
    ruled = sorted(totals, key=lambda item: (-totals[item], places.get(item, len(places)), item))
    others = [item for item in sellers if item not in basket and combined(matched[item] or [0]) == 0]
    return ([(item, True) for item in ruled] + [(item, False) for item in others])[:k]
