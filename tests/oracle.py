"""Brute force, straight from the definitions, and random datasets that are awkward on purpose."""

import itertools
from collections import Counter, defaultdict
from decimal import Decimal
from fractions import Fraction


def merged(lines):
    transactions = defaultdict(lambda: defaultdict(Decimal))
    for transaction, item, utility, *_ in lines:
        transactions[transaction][item] += Decimal(utility)
    return transactions


def every_pattern(transactions, exclude=()):
    utilities, supports = Counter(), Counter()
    for transaction in transactions.values():
        items = sorted(set(transaction) - set(exclude))
        for length in range(1, len(items) + 1):
            for itemset in itertools.combinations(items, length):
                utilities[itemset] += sum(transaction[item] for item in itemset)
                supports[itemset] += 1
    return {itemset: (utilities[itemset], supports[itemset]) for itemset in supports}


def above(node, parents):
    return [parents[node], *above(parents[node], parents)] if node in parents else []


def every_mixed_pattern(transactions, parents, exclude=()):
    """A category is in a transaction if anything below it is, and no pattern holds both."""
    utilities, supports = Counter(), Counter()
    for transaction in transactions.values():
        earned = defaultdict(Decimal)
        for item, utility in transaction.items():
            if not {item, *above(item, parents)} & set(exclude):
                for node in (item, *above(item, parents)):
                    earned[node] += utility
        itemsets = [()]
        for node in sorted(earned):
            relatives = {*above(node, parents), *(other for other in earned if node in above(other, parents))}
            itemsets += [(*itemset, node) for itemset in itemsets if relatives.isdisjoint(itemset)]
        for itemset in itemsets[1:]:
            utilities[itemset] += sum(earned[node] for node in itemset)
            supports[itemset] += 1
    return {itemset: (utilities[itemset], supports[itemset]) for itemset in supports}


def amount(value, whole):
    text = str(value)
    return Fraction(text[:-1]) * Fraction(whole) / 100 if text.endswith("%") else Fraction(text)


def answer(lines, parents=None, **options):
    """The set of (items, utility, support, layer) that mining must give; with `parents`, across levels."""
    transactions, exclude = merged(lines), options.get("exclude", ())
    patterns = every_mixed_pattern(transactions, parents, exclude) if parents else every_pattern(transactions, exclude)

    def allowed(itemset):
        support = patterns[itemset][1]
        return (
            options.get("min_length", 1) <= len(itemset) <= options.get("max_length", len(itemset))
            and set(options.get("include", ())) <= set(itemset)
            and support >= amount(options.get("min_support", 1), len(transactions))
            and Fraction(support, max(patterns[item,][1] for item in itemset))
            >= Fraction(options.get("min_all_confidence", 0))
        )

    chosen = set(filter(allowed, patterns))
    if options.get("closed"):
        for itemset, (_, support) in patterns.items():
            for smaller in itertools.combinations(itemset, len(itemset) - 1):
                if smaller and patterns[smaller][1] == support:
                    chosen.discard(smaller)
    layers = {}
    if "min_utility" in options:
        total = sum(max(utility, 0) for row in transactions.values() for utility in row.values())
        minimum = amount(options["min_utility"], total)
        chosen = {one for one in chosen if patterns[one][0] >= minimum and patterns[one][0] > 0}
        if options.get("maximal"):
            sets = [set(one) for one in chosen]
            chosen = {one for one in chosen if not any(map(set(one).__lt__, sets))}
    elif options.get("skyline"):
        points = {patterns[one] for one in chosen}
        for layer in range(1, options.get("layers", 1) + 1):
            top = {p for p in points if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in points)}
            layers |= dict.fromkeys(top, layer)
            points -= top
        chosen = {one for one in chosen if patterns[one] in layers}
    else:
        ranked = sorted(chosen, key=lambda one: (-patterns[one][0], -patterns[one][1], len(one), one))
        chosen = ranked[: options.get("top_k", 20)]
    return sorted((one, *patterns[one], layers.get(patterns[one])) for one in chosen)


def found(run, group=None):
    return sorted((tuple(p.items), p.utility, p.support, p.layer) for p in run.patterns(group=group))


UTILITIES = {
    "ordinary": lambda rng: rng.randint(1, 40),
    "ties": lambda rng: rng.choice((1, 1, 1, 2)),
    "zeros": lambda rng: rng.choice((0, 0, 0, 1, 3)),
    "mixed": lambda rng: rng.randint(-6, 8),
    "losses": lambda rng: rng.choice((-3, -2, -1, -1, 0, 1)),
    "huge": lambda rng: rng.randint(-(2**33), 2**36),
    "decimal": lambda rng: Decimal(rng.randint(-900, 5000)).scaleb(-3),
}


def random_lines(rng, kind, prefix="t"):
    """Lines of (transaction, item, utility), shuffled, with repeated lines and repeated baskets."""
    items = rng.sample(["007", "7", "10", "9", "a", "B", "b", "é", "z z", "日"], rng.randint(2, 10))
    density, baskets = rng.choice((0.25, 0.5, 0.85)), []
    for _ in range(rng.randint(1, 24)):
        fresh = [item for item in items if rng.random() < density] or items[:1]
        baskets.append(rng.choice(baskets) if baskets and rng.random() < 0.25 else fresh)
    lines = [
        (f"{prefix}{number}", item, UTILITIES[kind](rng))
        for number, basket in enumerate(baskets)
        for item in basket + rng.choices(basket, k=rng.random() < 0.2)
    ]
    rng.shuffle(lines)
    return lines


def random_mode(rng, lines, mode):
    if mode == "top-k":
        return {"top_k": rng.choice((1, 2, 5, 17, 60, 2000))}
    if mode == "skyline":
        return {"skyline": True}
    reached = [utility for utility, _ in every_pattern(merged(lines)).values() if utility > 0] or [1]
    return {"min_utility": rng.choice((rng.choice(reached), rng.choice(reached), f"{rng.randint(1, 30)}%"))}


def random_constraints(rng, lines, options, names=None):
    """Add a random mix of constraints that do not contradict each other."""
    items = sorted({line[1] for line in lines})
    rng.shuffle(items)
    shortest = rng.randint(1, 4)
    choices = {
        "min_length": shortest,
        "max_length": max(shortest + rng.randint(0, 3), 2),
        "min_support": rng.choice((2, 3, "20%", "37.5%")),
        "min_all_confidence": rng.choice(("0.2", "0.5", "0.75", "1")),
        "include": items[: rng.randint(1, 2)],
        "exclude": items[2 : rng.randint(3, 4)],
    }
    options |= {name: value for name, value in choices.items() if rng.random() < 0.3 and name in (names or choices)}
    if names is None and options.get("skyline") and rng.random() < 0.5:
        options["layers"] = rng.randint(2, 4)
    if names is None and rng.random() < 0.5:
        options["maximal" if "min_utility" in options and rng.random() < 0.6 else "closed"] = True
    return options


def random_taxonomy(rng, lines):
    """Each node's parent: of uneven depth, with chains of only children, and with some items outside it."""
    items = sorted({line[1] for line in lines})
    names = rng.sample(["0", "8", "A", "C", "aa", "c", "y", "ü"], rng.randint(1, 6))
    parents = {name: rng.choice(names[:at]) for at, name in enumerate(names) if at and rng.random() < 0.7}
    parents |= {item: rng.choice(names) for item in items if item == items[0] or rng.random() < 0.85}
    used = {node for item in items for node in (item, *above(item, parents))}
    return {child: parent for child, parent in parents.items() if child in used}


def random_mixed_options(rng, lines, parents, mode, constrained):
    options = random_mode(rng, lines, mode)
    if not constrained:
        return options
    nodes = [(None, node) for node in {*parents, *parents.values()} | {line[1] for line in lines}]
    while True:
        asked = random_constraints(rng, nodes, dict(options))
        asked = {name: value for name, value in asked.items() if name not in ("closed", "maximal")}
        included, named = asked.get("include", []), {*asked.get("include", ()), *asked.get("exclude", ())}
        if not any(named & set(above(node, parents)) for node in included):
            return asked
