"""Data on which a careless search never ends. None of these tests is timed: they simply have to finish."""

import itertools
import random

import pytest

import oracle
from helpers import dense_lines, write_csv
from skybasket import InputError, SkybasketError
from skybasket.engine import goals
from skybasket.mining import itemsets

BASKET = [("t", f"{item:04}", 1) for item in range(1000)]


def mine(warehouse, lines, **options):
    return warehouse.mine(write_csv("d.csv", lines), **options)


@pytest.mark.parametrize("options", [{"closed": True}, {"maximal": True}])
def test_one_huge_transaction_has_one_closed_pattern(warehouse, options):
    [pattern] = mine(warehouse, BASKET, min_utility=1, **options).patterns()
    assert (pattern.length, pattern.utility) == (1000, 1000)


def test_maximal_pattern_takes_the_losses_that_it_can_afford(warehouse):
    lines = BASKET[:200] + [("t", f"loss {item}", -1) for item in range(100)]
    assert [p.length for p in mine(warehouse, lines, min_utility=50, maximal=True).patterns()] == [300]


@pytest.mark.parametrize("algorithm", ["auto", "u-vertical"])
def test_depth_is_not_limited(warehouse, algorithm):
    run = mine(warehouse, BASKET[:400], min_utility=399, algorithm=algorithm)
    assert sorted(p.length for p in run.patterns()) == [399] * 400 + [400]


def test_top_k_among_astronomically_many_ties(warehouse):
    patterns = mine(warehouse, BASKET[:200], top_k=5, max_length=10).patterns()
    first = [item for _, item, _ in BASKET[:14]]
    assert [p.items for p in patterns] == [[*first[:9], last] for last in first[9:]]


def test_top_k_with_free_items(warehouse):
    lines = [("t", f"paid {i:02}", 10 + i) for i in range(30)] + [("t", f"free {i:02}", 0) for i in range(60)]
    patterns = mine(warehouse, lines, top_k=3).patterns()
    assert [(p.length, p.items[0]) for p in patterns] == [(30, "paid 00"), (31, "free 00"), (31, "free 01")]


def test_a_rich_basket_that_is_too_short_seeds_no_floor(warehouse):
    lines = [(1, f"rich {i}", 100) for i in range(7)] + [(2, i, 1) for i in range(16)]
    assert mine(warehouse, lines, top_k=50, min_length=8).pattern_count == 50


def test_a_minimum_length_that_forces_losses(warehouse):
    lines = [("t", "gain", 10)] + [("t", f"loss {item:02}", -1) for item in range(59)]
    assert mine(warehouse, lines, min_utility=1, min_length=12).pattern_count == 0
    assert [p.utility for p in warehouse.mine("d", top_k=2, min_length=15).patterns()] == [-4, -4]


def test_top_k_where_everything_loses(warehouse):
    lines = [(t, i, -1 - (t + i) % 3) for t in range(3) for i in range(60)]
    assert {(p.length, p.utility) for p in mine(warehouse, lines, top_k=20).patterns()} == {(1, -6)}


@pytest.mark.parametrize("layers", [1, 2])
def test_ties_that_are_dominated_in_the_end_do_not_fail_a_skyline(warehouse, layers):
    tied = [(t, item, 5 * (item == "a")) for t in range(2) for item in ["a", *range(40)]]
    better = [(t, f"x{item}", 1) for t in range(2, 5) for item in range(12)]
    run = mine(warehouse, tied + better, skyline=True, layers=layers)
    assert [(p.utility, p.layer) for p in run.patterns()] == [(36, 1)] + [(33, 2)] * 12 * (layers - 1)


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (BASKET, {"min_utility": 900}),
        (BASKET, {"top_k": 10**12, "max_patterns": 10**5}),
        ([("t", "paid", 5)] + [("t", i, 0) for i in range(40)], {"skyline": True}),
        (BASKET[:30], {"min_utility": 1, "algorithm": "u-vertical", "max_patterns": 1000}),
        (BASKET, {"min_utility": 1, "maximal": True, "max_length": 5, "max_patterns": 1000}),
    ],
)
def test_too_many_patterns(warehouse, lines, options):
    with pytest.raises(InputError, match="`top_k`"):
        mine(warehouse, lines, **options)
    assert [run.status for run in warehouse.runs()] == ["failed"]
    assert warehouse.sql("FROM mining.stored_patterns") == []


def test_the_limit_itself_is_allowed(warehouse):
    assert mine(warehouse, BASKET[:10], min_utility=1, max_patterns=1023).pattern_count == 1023
    with pytest.raises(InputError, match="1,022"):
        warehouse.mine("d", min_utility=1, max_patterns=1022)


def test_a_large_answer_is_counted_and_then_written_once(warehouse, monkeypatch):
    monkeypatch.setattr(itemsets, "UNCOUNTED_ITEMS", 100)
    lines = dense_lines(20, 9)
    as_text = [(t, str(item), utility) for t, item, utility in lines]
    assert oracle.found(mine(warehouse, lines, min_utility=40)) == oracle.answer(as_text, min_utility=40)


def test_a_large_answer_has_each_pattern_once(warehouse):
    run = mine(warehouse, BASKET[:18], min_utility=1, threads=3)
    [counts] = warehouse.sql(
        "SELECT count(DISTINCT items) AS a, count(DISTINCT pattern_id) AS b, sum(utility - len(items)) AS c "
        "FROM mining.patterns"
    )
    assert (run.pattern_count, *counts.values()) == (2**18 - 1, 2**18 - 1, 2**18 - 1, 0)


def test_threads_and_row_order_change_nothing(warehouse):
    lines, answers = dense_lines(300, 22), []
    for threads, options in itertools.product((1, 4), ({"top_k": 700}, {"min_utility": "10%"})):
        random.Random(threads).shuffle(lines)
        answers.append(
            [(p.pattern_id, p.items, p.utility) for p in mine(warehouse, lines, threads=threads, **options).patterns()]
        )
    assert answers[:2] == answers[2:]
    assert len(answers[1]) > 100


def test_a_search_that_cannot_fit_is_refused(warehouse):
    with pytest.raises(SkybasketError, match="MB of memory"):
        mine(warehouse, dense_lines(3000, 20), search_memory="1MB")


@pytest.mark.parametrize("options", [{}, {"max_length": 4}, {"min_length": 40}])
def test_top_k_among_categories_that_tie_with_their_only_items(warehouse, options):
    """Each of 40 items earns the same as its two categories, so 3^40 patterns share the best utility."""
    names = [f"{number:02}" for number in range(40)]
    pairs = [pair for name in names for pair in ((f"{name}b", f"{name}a"), (f"{name}a", f"{name}c"))]
    file = write_csv("d.csv", [(1, f"{name}b", 1 + int(name)) for name in names])
    run = warehouse.mine(
        file, taxonomy=write_csv("t.csv", pairs, ("child", "parent")), level="mixed", top_k=3, **options
    )
    first = [f"{name}a" for name in names[-options.get("max_length", 40) :]]
    assert [one.items for one in run.patterns()] == [[*first[:-1], f"39{letter}"] for letter in "abc"]


def test_top_k_of_one_basket_of_equal_items(warehouse):
    names = [f"{item:05}" for item in range(20_000)]
    patterns = mine(warehouse, [("t", name, 1) for name in names], top_k=4).patterns()
    assert [set(names) - set(one.items) for one in patterns] == [set(), {"19999"}, {"19998"}, {"19997"}]


def test_an_answer_of_few_but_very_long_patterns_is_refused(warehouse):
    """Its third layer has 12 million patterns of 4,998 items."""
    with pytest.raises(InputError, match="2,000,000,000 items"):
        mine(warehouse, [("t", item, 1) for item in range(5000)], skyline=True, layers=3)


def test_counted_items_with_large_baskets_that_share_many(warehouse):
    rng = random.Random(1)
    large = [(t, f"w{item}", 1) for t in range(60) for item in rng.sample(range(600), 250)]
    common = [(t, f"c{t % 3}", 1) for t in range(100, 3103)]
    assert [(p.items, p.utility) for p in mine(warehouse, large + common, top_k=3).patterns()] == [
        ([f"c{item}"], 1001) for item in range(3)
    ]


@pytest.mark.parametrize("falling", [1, 1000])
def test_a_large_k_is_exact_whether_or_not_its_guess_holds(warehouse, monkeypatch, falling):
    """With `falling`, utilities drop steeply just after the best few, from which the k-th is guessed."""
    monkeypatch.setattr(goals, "LARGE_K", 1)
    monkeypatch.setattr(goals, "FLOOD", 1)
    lines = [(t, f"{t}{i}", t + (i > 4) * falling * i) for t in range(1, 5) for i in range(9)]
    assert oracle.found(mine(warehouse, lines, top_k=200, min_support=1)) == oracle.answer(lines, top_k=200)


@pytest.mark.parametrize("mode", [{"min_utility": 1}, {"top_k": 3}])
@pytest.mark.parametrize("constraint", [{"min_support": 2}, {"min_all_confidence": 0.9}])
def test_one_basket_of_items_that_are_common_only_alone(warehouse, mode, constraint):
    lines = [(t, item, 1) for item in "abcdefg" for t in ("all", item)]
    assert oracle.found(mine(warehouse, lines, **mode, **constraint)) == oracle.answer(lines, **mode, **constraint)
