"""Rules, suggestions and backtests of seeded random datasets, compared with brute force."""

import datetime
import hashlib
import random
import statistics

import pytest

import oracle
import rule_oracle
from bundle_oracle import baskets_of, close
from helpers import SEEDS, cramp, each_kind, write_csv
from skybasket import InputError
from skybasket.mining import ruling

each_dataset = each_kind(SEEDS)


def many_lines(rng, kind, prefix=""):
    """Several small datasets as one, so that supports vary."""
    return [line for part in "abcd" for line in oracle.random_lines(rng, kind, prefix + part)]


def random_options(rng, lines):
    items = rng.sample(sorted({line[1] for line in lines}), 3)
    choices = {
        "min_confidence": rng.choice(("0.5", "0.25", "75%", "1", "0.3333333333333333334")),
        "keep": rng.choice((0, 1, 2, 3)),
        "include": items[: rng.randint(1, 2)],
        "exclude": items[2:],
    }
    options = {name: value for name, value in choices.items() if rng.random() < (0.7 if name == "keep" else 0.3)}
    longest = max(rng.choice((2, 3, 4, 10)), len(options.get("include", ())) + 1)
    return options | {"min_support": rng.choice((1, 2, 5, "12%")), "max_length": longest}


@each_dataset
def test_rules_are_those_of_the_definition(warehouse, monkeypatch, kind, seed):
    rng = random.Random(f"rules {kind} {seed}")
    lines = many_lines(rng, kind)
    warehouse.load(write_csv("d.csv", lines))
    assert rule_oracle.rules(lines, min_support=2)
    for options in ({"min_support": 2}, *(random_options(rng, lines) for _ in range(3))):
        expected = rule_oracle.rules(lines, **options)
        assert rule_oracle.found(warehouse.rules("d", threads=1, **options)) == expected, options
        with monkeypatch.context() as patch:  # Counted first, as a large answer is, and with no rule to spare.
            cramp(patch)
            patch.setattr(ruling, "UNCOUNTED_RULE_ITEMS", 1)
            run = warehouse.rules("d", threads=3, max_patterns=len(expected) or 1, **options)
            assert (rule_oracle.found(run), run.pattern_count) == (expected, len(expected)), options
            if len(expected) > 1:
                with pytest.raises(InputError, match="more than"):
                    warehouse.rules("d", max_patterns=len(expected) - 1, **options)


@each_dataset
def test_rules_of_groups_and_levels_are_as_if_loaded_alone(warehouse, kind, seed):
    rng = random.Random(f"rule groups {kind} {seed}")
    groups = {name: many_lines(rng, kind, name) for name in ("east", "west")}
    lines = [(*line, name, f"K{ord(line[1][0]) % 5}") for name, own in groups.items() for line in own]
    warehouse.load(
        write_csv("d.csv", lines, ("tid", "item", "utility", "region", "kind")), group="region", levels="kind"
    )
    options = random_options(rng, lines)
    run = warehouse.rules("d", per_group=True, threads=2, **options)
    for name, own in groups.items():
        assert rule_oracle.found(run, name) == rule_oracle.rules(own, **options), (name, options)
    rolled = [(name, kind, utility) for name, _, utility, region, kind in lines if region == "west"]
    run = warehouse.rules("d", level="kind", only="region=west", max_length=3)
    assert rule_oracle.found(run) == rule_oracle.rules(rolled, max_length=3)


@each_dataset
def test_python_and_the_macro_suggest_what_the_rules_say(warehouse, connection, kind, seed):
    rng = random.Random(f"suggestions {kind} {seed}")
    lines = many_lines(rng, kind)
    warehouse.load(write_csv("d.csv", lines))
    run = warehouse.rules("d", min_support=rng.choice((2, 12)), max_length=3, keep=rng.choice((1, 3)))
    scores = {items: figures[-1] for items, figures in rule_oracle.found(run).items()}
    items, sellers, k = sorted({line[1] for line in lines}), rule_oracle.best_sellers(lines), rng.choice((1, 3, 20))
    baskets = [rng.choices([*items, "unknown"], k=size) for size in (0, 1, 1, 2, 3, 6)]
    for basket, found in zip(baskets, warehouse.recommend("d", baskets, top_k=k), strict=True):
        assert [(one.item, one.source == "rule") for one in found] == rule_oracle.suggestions(
            scores, sellers, basket, k
        )
        in_sql = connection.execute("FROM mining.recommend('d', ?, ?)", [basket, k]).fetchall()
        assert in_sql == [tuple(vars(one).values()) for one in found]


@each_dataset
def test_a_backtest_counts_what_each_ranking_would_have_earned(warehouse, kind, seed):
    """Its rules are those of a dataset that never had the later lines."""
    rng = random.Random(f"backtest {kind} {seed}")
    lines = many_lines(rng, kind) + many_lines(rng, kind, "x")
    days = {name: datetime.date(2025, 1, rng.randint(1, 20)) for name in sorted({line[0] for line in lines})}
    earlier, later = ([line for line in lines if (days[line[0]].day > 13) == is_later] for is_later in (False, True))
    warehouse.load(write_csv("earlier.csv", earlier))
    warehouse.load(write_csv("d.csv", [(*line, days[line[0]]) for line in lines], ("tid", "item", "utility", "date")))
    options = {"min_support": rng.choice((3, 25)), "max_length": rng.choice((2, 3))}
    kept, every = (rule_oracle.found(warehouse.rules("earlier", keep=keep, **options)) for keep in (5, 0))
    by_utility, by_orders = (rule_oracle.best_sellers(earlier, by) for by in ("utility", "orders"))
    confident = sorted(every, key=lambda rule: (-every[rule][0], rule[1]))
    confident = [rule for at, rule in enumerate(confident) if sum(one[0] == rule[0] for one in confident[:at]) < 5]
    rankings = {
        "skybasket": ({rule: figures[4] for rule, figures in kept.items()}, by_utility, sum),
        "expected utility": ({rule: round(figures[3], 9) for rule, figures in kept.items()}, by_utility, max),
        "confidence": ({rule: every[rule][1] for rule in confident}, by_orders, max),
        "best sellers by utility": ({}, by_utility, max),
        "best sellers by orders": ({}, by_orders, max),
    }
    found = warehouse.backtest("d", holdout="2025-01-14", keep=5, seed=seed, **options)
    assert [row.ranking for row in found] == list(rankings)
    for row, (scores, sellers, combined) in zip(found, rankings.values(), strict=True):
        hits, earned, ruled = [], [], []
        for name, basket in baskets_of(later).items():
            if len(basket) >= 3:
                shown = sorted(basket, key=lambda item: hashlib.md5(f"{seed} {name} {item}".encode()).hexdigest())[:2]
                suggested = rule_oracle.suggestions(scores, sellers, shown, 3, combined)
                hits.append(sum(item in basket for item, _ in suggested))
                earned.append(float(sum(basket.get(item, 0) for item, _ in suggested)))
                ruled.append(any(by_rule for _, by_rule in suggested))
        mean, margin = statistics.mean(earned), 1.96 * statistics.stdev(earned) / len(earned) ** 0.5
        assert (row.baskets, row.hits, row.hit_rate) == (len(hits), sum(hits), sum(map(bool, hits)) / len(hits)), row
        assert (row.utility_low, row.utility_per_basket, row.utility_high) == pytest.approx(
            (mean - margin, mean, mean + margin)
        )
        assert row.rule_share == (None if "sellers" in row.ranking else close(sum(ruled) / len(ruled)))
