"""`bundles` as a run like any other, and what it says."""

import datetime
import json
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import skybasket
from bundle_oracle import found
from helpers import cli, cli_json, query, shop_lines, write_csv
from skybasket import InputError
from skybasket.analysis import expectation
from skybasket.spec.options import ChoiceOptions

SETS = {"abc": 50, "ab": 20, "xy": 40}
HEADER = ("transaction", "item", "utility", "date", "customer", "kind")


def with_context(lines, customer=lambda number: number):
    first = datetime.date(2025, 1, 1)
    kinds = {"a": "one", "b": "one", "c": "one", "x": "two", "y": "two"}
    return [
        (t, item, earned, first + datetime.timedelta(t // 10), customer(t), kinds.get(item))
        for t, item, earned in lines
    ]


def load(warehouse, lines, **options):
    warehouse.load(write_csv("d.csv", with_context(lines, **options), HEADER), levels="kind", replace=True)
    return warehouse


@pytest.fixture
def shop():
    return load(skybasket.connect("warehouse.duckdb"), shop_lines(SETS))


@pytest.mark.quick
def test_the_terminal_reads_without_a_manual(shop):
    done = cli("bundles", "d", "--max-length", 2, "--holdout", "30%")
    lines, [first, _] = [" ".join(line.split()) for line in done.stdout.splitlines()], shop.run().patterns()
    assert lines[0] == "Run 1 of d (--max-length 2 --holdout 30%): 2 bundles."
    at = lines.index("add-ons: c")
    assert lines[at - 1] == (
        f"1 a + b {first.support} {first.expected_support:.1f} {first.support} {first.excess_utility:.2f} "
        f"{first.later_support} yes"
    )
    assert lines[-2:] == [
        "Found in the first 497 orders, and tested on the last 213, from partway through 2025-02-19 on: 2 of 2 held.",
        "This is association, not what a promotion would cause.",
    ]
    assert cli("show").stdout == done.stdout


def test_a_file_needs_no_load_and_row_order_does_not_matter():
    lines = with_context(shop_lines(SETS))
    answers = []
    for name in ("d.csv", "e.csv"):
        result = cli_json("bundles", write_csv(name, lines, HEADER), "--holdout", "33%")
        answers.append([{**one, "run_id": 0} for one in result["bundles"]])
        random.Random(1).shuffle(lines)
    assert (result["mode"], result["status"], result["pattern_count"]) == ("bundles", "succeeded", 2)
    assert answers[0] == answers[1]


def test_bundles_are_patterns(shop):
    run = shop.bundles("d")
    assert [type(one) for one in run.patterns()] == [skybasket.Bundle] * 2
    assert query("warehouse.duckdb", "SELECT pattern_id, items, support FROM mining.latest_patterns ORDER BY 1") == [
        (1, ["a", "b"], 70), (2, ["x", "y"], 40),
    ]  # fmt: skip
    assert [one.items for one in run.patterns(item="y")] == [["x", "y"]]
    assert [sum(point.support for point in series) for series in run.track(by="month").series()] == [70, 40]
    assert shop.explain("d", ["a", "b"]).expected_support == run.patterns()[0].expected_support
    run.export("out.json")
    assert [one["rank"] for one in json.loads(Path("out.json").read_text())] == [1, 2]
    for name in ("out.csv", "out.xlsx", "out.parquet", "out.txt"):
        run.export(name)
    assert Path("out.txt").read_text() == "a b #UTIL: 140\nx y #UTIL: 80\n"
    run.publish("best", "sqlite:///out.db")
    with closing(sqlite3.connect("out.db")) as other:
        assert other.execute("SELECT items, add_ons, holds FROM best WHERE rank = 2").fetchall() == [
            ('["x", "y"]', "[]", None)
        ]


def test_a_run_outlives_its_dataset_and_leaves_nothing_when_dropped(shop):
    run = shop.bundles("d", max_length=2)
    before = found(run), run.advice(), run.legend()
    shop.drop("d")
    assert (found(run), run.advice(), run.legend()) == before
    shop.drop_runs([run.run_id])
    assert shop.sql("FROM mining.stored_bundles") == []


def test_reuse_tells_apart_every_option_that_decides_the_answer(shop):
    values = {
        "top_k": 1, "min_support": "2%", "max_length": 2, "min_lift": 2, "min_customers": 1, "include": "a",
        "across": "kind", "holdout": "30%",
    }  # fmt: skip
    assert list(values) == ChoiceOptions.names()
    for reused in (False, True):
        for options in [{}, {"exclude": "a"}, *({name: value} for name, value in values.items())]:
            assert shop.bundles("d", reuse=True, **options).reused == reused
    assert shop.bundles("d", reuse=True, threads=1, min_lift="1.250", top_k=10).run_id == 1


def test_a_job_finds_publishes_and_reuses(shop):
    Path("job.toml").write_text('dataset = "d"\n[[bundles]]\nmin-lift = 1.5\nholdout = 2025-02-20\npublish = "best"\n')
    for reused in (False, True):
        assert [(run["pattern_count"], run["reused"]) for run in cli_json("run", "job.toml")["runs"]] == [(2, reused)]
    assert query("warehouse.duckdb", "SELECT holds FROM best") == [(True,)] * 2
    Path("job.toml").write_text('dataset = "d"\n[[bundles]]\nskyline = true\n')
    assert "[[bundles]] 1: There is no option 'skyline'" in cli("run", "job.toml", code=2).stderr


def test_a_diff_measures_a_bundle_where_the_other_run_looked(shop):
    whole, earlier = shop.bundles("d"), shop.bundles("d", holdout="50%", top_k=1)
    [left] = [one for one in shop.diff(whole.run_id, earlier.run_id).patterns if one["items"] == ["x", "y"]]
    assert left["support_after"] == sum(item == "x" and number < 355 for number, item, _ in shop_lines(SETS))


def test_a_bundle_that_stops_selling_does_not_hold(warehouse):
    lines = [line for line in shop_lines(SETS) if line[0] < 450 or line[1] != "y"]
    run = load(warehouse, lines).bundles("d", holdout="30%")
    assert [(one.holds, one.later_support > 0) for one in run.patterns()] == [(True, True), (False, False)]


def test_bundles_that_could_not_be_tested_are_not_counted_as_failures(shop):
    run = shop.bundles("d", by="month", holdout="2025-02-20")
    assert [(one.group_key, one.holds) for one in run.patterns()] == [("2025-01", None)] * 2 + [("2025-02", True)] * 2
    assert run.legend()[-3:-1] == [
        "Found in the first 500 orders, and tested on the last 90, from 2025-02-20 on: 2 of 2 held.",
        "Not tested, since their groups have no later orders: 2.",
    ]
    assert "too few later orders to tell" in shop.bundles("d", holdout="1%").advice()[0]
    with pytest.raises(InputError, match="no group with both"):
        shop.bundles("d", by="month", holdout="2025-02")


def test_one_buyer_who_makes_a_bundle_is_pointed_out_and_a_loss_leader_is_no_fee(warehouse):
    lines = shop_lines(SETS)
    bulk = next(t for t, item, _ in lines if item == "x")
    earned = {"a": -1, "b": 9}
    lines = [(t, item, 351 if t == bulk else earned.get(item, 1)) for t, item, _ in lines]
    run = load(warehouse, lines, customer=lambda number: number or None).bundles("d", max_length=2)
    assert run.patterns()[0].top_customer_share == 702 / 780
    assert run.advice()[0] == "A single customer makes 90% of bundle 1. Such a worth says little about other customers."
    assert "Each order without a customer counts as a customer." in run.legend()
    leader = warehouse.bundles("d", exclude=["c", "x"])
    assert ([one.items for one in leader.patterns()], len(leader.advice())) == ([["a", "b"]], 1)


def test_without_times_the_order_of_the_file_decides_and_that_is_said(warehouse):
    lines = shop_lines(SETS)[::-1]
    run = warehouse.bundles(write_csv("d.csv", lines), holdout="50%", min_customers=99)
    assert run.patterns()[1].later_support == sum(item == "x" and number < 355 for number, item, _ in lines)
    assert run.patterns()[1].customers is None
    assert ["no times" in run.advice()[0], "`min_customers` did nothing" in run.advice()[1]] == [True, True]
    with pytest.raises(InputError, match="`holdout` with a date needs times"):
        warehouse.bundles("d", holdout="2025-01-01")


def test_a_fee_is_named_with_the_option_that_removes_it(warehouse):
    renamed = [(t, "a fee", 100) if item == "x" else (t, item, 1) for t, item, _ in shop_lines(SETS)]
    load(warehouse, renamed)
    assert warehouse.bundles("d").advice()[0] == (
        'a fee makes 99% of what bundle 1 earns. If it is a fee, or nothing to promote, add exclude="a fee"'
    )
    for options in ({"exclude": "a fee"}, {"include": "a fee"}):
        assert not any("exclude" in line for line in warehouse.bundles("d", **options).advice())


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        ({}, {"min_support": 71}, 'together in 71 orders. Try a lower `min_support`; or categories, with level="kind"'),
        ({}, {"min_lift": 500}, "none sells 500 times as often as baskets of their size explain. Try a lower"),
        ({"sets": {}}, {"min_support": 5}, "it may be luck"),
        ({}, {"across": "kind"}, "All pairs that beat chance (4) are within one kind"),
        ({}, {"include": "n1"}, "No item beats chance together with n1"),
        ({}, {"include": ["a", "x"]}, "do not all beat chance with each other"),
        ({}, {"include": "x", "min_support": 45}, "is in fewer than 45 orders"),
        ({"customer": lambda number: number % 4}, {}, "fewer than 5 customers. Try a lower `min_customers`"),
        ({"earned": -1}, {}, "earn nothing, or lose money"),
        ({}, {"exclude": [*"abcxy", *map("n{}".format, range(40))]}, "No two items"),
    ],
)  # fmt: skip
def test_with_no_bundle_it_says_why(warehouse, change, options, reason):
    lines = [(t, item, change.get("earned", 1)) for t, item, _ in shop_lines(change.get("sets", SETS))]
    run = load(warehouse, lines, customer=change.get("customer", str)).bundles("d", **options)
    assert (run.status, run.patterns(), run.legend()) == ("succeeded", [], [])
    assert reason in run.advice()[0]


def test_the_reason_names_across_where_that_rules_out_what_is_included(warehouse):
    run = load(warehouse, shop_lines(SETS | {"pq": 40})).bundles("d", include="x", across="kind")
    assert "No item of another kind beats chance together with x. Try no `across`" in run.advice()[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 1}, "at least 2"),
        ({"min_lift": 0.5}, "a ratio of at least 1"),
        ({"min_support": 0.5}, "write a percentage"),
        ({"holdout": 0.3}, "such as 30%"),
        ({"holdout": "100%"}, "below 100%"),
        ({"holdout": "2026-01-01"}, "no later transactions to test on. These run from 2025-01-01 to 2025-03-12"),
        ({"holdout": "2024"}, "no earlier transactions"),
        ({"level": "mixed"}, "Name one level"),
        ({"across": "mixed"}, "Give `across` one of: kind\\."),
        ({"across": "kind", "include": ["a", "b"]}, "items of one category"),
        ({"include": list("abc"), "max_length": 2}, "more than max_length=2"),
        ({"include": "a", "exclude": "a"}, "both asked for and removed"),
    ],
)
@pytest.mark.quick
def test_mistakes_are_refused_before_there_is_a_run(warehouse, options, message):
    with pytest.raises(InputError, match=message):
        load(warehouse, shop_lines(SETS)).bundles("d", **options)
    assert warehouse.runs() == []


def test_a_search_that_cannot_fit_fails_cleanly(shop):
    with pytest.raises(skybasket.SkybasketError, match="MB of memory"):
        shop.bundles("d", search_memory="10KB")
    assert shop.runs()[0].status == "failed"


def test_mine_points_here_when_one_item_or_a_few_orders_dominate(warehouse):
    lines = shop_lines(SETS)
    load(warehouse, lines + [(t, "fee", 50) for t in range(0, 700, 2)])
    assert warehouse.mine("d").advice() == [
        "fee is in 20 of the 20 patterns. For what sells together beyond chance, try `bundles()`."
    ]
    assert warehouse.mine("d", include="fee").advice() == warehouse.mine("d", exclude="fee").advice() == []
    load(warehouse, lines + [(0, f"big{number}", 900) for number in range(8)])
    assert "a few large orders" in (advice := warehouse.mine("d").advice()[0])
    assert advice.endswith("`bundles()`.")


def test_explain_weighs_long_itemsets_and_says_when_it_cannot(shop, monkeypatch):
    assert "by chance, so the adjusted lift is" in cli("explain", "d", "x", "y").stdout
    assert shop.explain("d", "x").expected_support is None
    many = [f"m{number}" for number in range(300)]
    shop.load([many, many[:280] + [f"o{number}" for number in range(30)], *[["m1", "m2"]] * 50], "long")
    # Both long baskets are one band: d = 50 / 4, and the best split has one part in both.
    assert shop.explain("long", many).expected_support == pytest.approx(1)
    monkeypatch.setattr(expectation, "MOST_EFFORT", 10)
    assert (shop.explain("long", many).expected_support, shop.explain("long", many).support) == (None, 1)
