"""`rules` as a run like any other, `recommend` and `backtest`, and what they say."""

import csv
import json
import random
from pathlib import Path

import pytest

import skybasket
from helpers import cli, cli_json, query, shop_lines, write_csv
from skybasket import InputError
from skybasket.spec.options import KeptOptions

DB = "warehouse.duckdb"
LABELS = {"a": "Apples", "b": "Brie", "c": "Cider", "x": "Jam", "y": "Jam", "gas": "Gas"}
PRICES = {"b": 3, "gas": 50, "y": -2}
SETS = {"abc": 30, "ab": 20, "xy": 40, ("gas",): 10}


def lines(noise=0):
    return [
        (t, item, PRICES.get(item, 1), LABELS.get(item, item), "East" if t % 2 else "West")
        for t, item, _ in shop_lines(SETS, noise)
    ]


def load(warehouse, rows, name="d"):
    warehouse.load(write_csv(f"{name}.csv", rows, ("tid", "item", "utility", "label", "store")), group="store")
    return warehouse


@pytest.fixture
def shop():
    return load(skybasket.connect(DB), lines())


@pytest.mark.quick
def test_rules_and_suggestions_in_the_terminal(shop):
    shown = [" ".join(line.split()) for line in cli("rules", "d", "--keep", 1).stdout.splitlines()]
    assert shown[0] == "Run 1 of d (--keep 1): 5 rules."
    assert (shown[-7], shown[-3]) == (
        "Apples Brie 50 100.0% 2.00 3.00 3.00",
        "Jam (x) Jam (y) 40 100.0% 2.50 -2.00 -2.00",
    )
    done = cli("recommend", "d", "Apples", "Cidre")
    assert [" ".join(line.split()) for line in done.stdout.splitlines()[3:]] == [
        "1 b Brie 3.00 in 50 of the 50 orders with Apples",
        "2 gas Gas best seller no. 1", "3 x Jam best seller no. 4",
    ]  # fmt: skip
    assert "'Cidre' was passed over" in done.stderr
    assert "Did you mean 'Cider'?" in done.stderr
    assert [one["item"] for one in cli_json("recommend", "d", "--top-k", 2)] == ["gas", "b"]


def test_a_losing_item_is_never_suggested_nor_what_the_basket_has(shop):
    shop.rules("d")
    assert [one.item for one in shop.recommend("d", ["x", "Gas"], top_k=99)] == ["b", "a", "c"]
    assert shop.recommend("d", [*"abcx", "gas"]) == []
    with pytest.raises(InputError, match="belongs to 2 items"):
        shop.recommend("d", "Jam")
    assert query(DB, "SELECT list(item) FROM mining.recommend('d', ['Jam', 'Gas', 'b'], 9)") == [(["a", "c"],)]


def test_a_best_seller_is_not_suggested_where_it_loses(warehouse):
    rows = [(t, item, earned) for t in range(20) for item, earned in (("a", 1), ("b", -5))]
    rows += [(20 + t, "b", 50) for t in range(20)] + [(99, "c", 1)]
    warehouse.rules(write_csv("d.csv", rows))
    assert [[one.item for one in own] for own in warehouse.recommend("d", [["a"], []], top_k=1)] == [["c"], ["b"]]


@pytest.mark.parametrize(
    "column", ["item", "label", "name", "basket", "rank", "score", "dataset", "items", "group_key"]
)
def test_the_macro_takes_a_callers_column_of_any_name(shop, column):
    shop.rules("d")
    for values, arguments, expected in (
        ("'c'", f"'d', [{column}], 1", [("b",)]),
        ("'d'", f"{column}, ['c'], 1", [("b",)]),
        ("2", f"'d', ['c'], {column}", [("a",), ("b",)]),
        ("'East'", f"'d', ['c'], 1, group_name := {column}", []),
    ):
        rows = f"FROM (VALUES ({values})) AS t({column}), mining.recommend({arguments}) AS s"
        assert query(DB, f"SELECT s.item {rows} ORDER BY 1") == expected


def test_items_that_share_a_label_are_told_apart_and_can_be_named_so(warehouse):
    warehouse.rules(
        write_csv("d.csv", [(t, i, 1, "Jam") for t in range(5) for i in "xy"], ("tid", "item", "utility", "label"))
    )
    assert warehouse.recommend("d", "Jam (x)")[0].reason == "in 5 of the 5 orders with Jam (x)"
    assert len(warehouse.sql(f"FROM mining.recommend('d', ['Jam (x)'], {2**63 - 1})")) == 1


def test_many_baskets_keep_their_order_and_their_own_notes(shop):
    shop.rules("d")
    found = shop.recommend("d", [("c",), [], {"nothing"}, ["b", "b"]], top_k=1)
    assert [(own[0].item, len(own.notes)) for own in found] == [("b", 0), ("gas", 0), ("gas", 1), ("a", 0)]
    lateral = (
        "SELECT s.item FROM (VALUES (1, ['c']), (2, ['b'])) AS carts(n, held), mining.recommend('d', held, 1) AS s"
    )
    assert query(DB, f"{lateral} ORDER BY n") == [("b",), ("a",)]


def test_the_newest_rules_serve_even_without_their_dataset(shop):
    shop.rules("d")
    shop.rules("d", exclude="b")
    shop.mine("d")
    with pytest.raises(InputError, match="more than 1 rules"):
        shop.rules("d", max_patterns=1)
    shop.drop("d")
    assert shop.recommend("d", "a")[0].item == "c" == query(DB, "FROM mining.recommend('d', ['a'], 1)")[0][1]
    shop.drop("d", with_runs=True)
    assert shop.sql("FROM mining.stored_rules") == shop.sql("FROM mining.stored_rule_items") == []


def test_rules_of_groups_serve_their_group(shop):
    with pytest.raises(InputError, match=r"Find some with `rules\(\)`"):
        shop.recommend("d", "a")
    shop.rules("d", by="store")
    for group, message in ((None, "Name one with `group`"), ("Eats", "Did you mean 'East'")):
        with pytest.raises(InputError, match=message):
            shop.recommend("d", "a", group=group)
    [best] = shop.recommend("d", "a", top_k=1, group="East")
    assert best.support == sum(item == "a" and store == "East" for _, item, *_, store in lines())
    assert query(DB, "SELECT support FROM mining.recommend('d', ['a'], 1, group_name := 'East')") == [(best.support,)]


def test_rules_and_patterns_neither_replace_nor_prune_each_other(shop):
    patterns, _, plain, grouped = shop.mine("d"), shop.rules("d"), shop.rules("d"), shop.rules("d", per_group=True)
    assert query(DB, "SELECT DISTINCT run_id FROM mining.latest_patterns") == [(patterns.run_id,)]
    assert shop.prune(keep=1) == [2]
    assert {point.pattern_id for point in shop.track("d", by="store")} == {
        one.pattern_id for one in patterns.patterns()
    }
    assert shop.diff("d", "d").after == patterns.run_id
    for call in (plain.track, lambda: shop.diff(patterns.run_id, grouped.run_id)):
        with pytest.raises(InputError, match="is for patterns and bundles"):
            call()


def test_rules_are_shown_and_exported(shop):
    run = shop.rules("d", max_length=3)
    assert type(run.patterns()[0]) is skybasket.Rule
    assert [(one.antecedent, one.consequent) for one in run.patterns(item=["Cider", "a"], sort="support", limit=1)] == [
        (["a", "c"], "b")
    ]
    assert [one["confidence"] for one in cli_json("show", "--sort", "confidence", "--limit", 0)][-3:] == [0.6] * 3
    for name in ("out.xlsx", "out.parquet", "out.csv", "out.json"):
        run.export(name)
    assert len(json.loads(Path("out.json").read_text())) == run.pattern_count == 11
    with pytest.raises(InputError, match="only patterns"):
        run.export("out.txt")


def test_reuse_tells_apart_every_option_that_decides_the_answer(shop):
    values = {"min_support": "2%", "min_confidence": 0.5, "max_length": 3, "keep": 0, "include": "a"}
    assert list(values) == KeptOptions.names()
    for reused in (False, True):
        for options in [{}, {"exclude": "a"}, *({name: value} for name, value in values.items())]:
            assert shop.rules("d", reuse=True, **options).reused == reused


def test_an_empty_run_and_a_fee_get_advice(warehouse):
    load(warehouse, lines(noise=600) + [(t, "fee", 9, "Fee", "East" if t % 2 else "West") for t in range(0, 700, 3)])
    assert warehouse.rules("d").advice()[0].endswith('If it is a fee, or nothing to suggest, add exclude="fee"')
    assert warehouse.rules("d", exclude="fee").advice() == []
    empty = warehouse.rules("d", min_support=999)
    assert "lower `min_support` from 999" in empty.advice()[0]
    assert warehouse.recommend("d", "a", run=empty.run_id)[0].reason == "best seller no. 1"
    assert warehouse.recommend("d", "a")[0].reason == "in 50 of the 50 orders with Apples"


def test_a_huge_basket_is_refused_without_listing_its_rules(warehouse):
    """It has 10^30 of them."""
    warehouse.load([list(range(5000))] * 5, "d")
    with pytest.raises(InputError, match="more than 1,000,000,000,000 rules"):
        warehouse.rules("d", max_length=10, max_patterns=10**12)
    assert warehouse.runs()[0].status == "failed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_length": 1}, "at least 2"),
        ({"min_confidence": 50}, "between 0 and 1"),
        ({"keep": -1}, "at least 0"),
        ({"include": ["a", "b"]}, "Add max_length=3"),
        ({"level": "mixed"}, "Name one level"),
    ],
)
def test_mistakes_are_refused_before_there_is_a_run(shop, options, message):
    with pytest.raises(InputError, match=message):
        shop.rules("d", **options)
    assert shop.runs() == []


def test_nothing_of_the_later_orders_reaches_the_rules_or_the_best_sellers(warehouse):
    """Later, everyone buys three new items, which any leak would suggest."""
    later = [(1000 + t, item, 99, item, "East") for t in range(100) for item in ("p", "q", "r")]
    found = load(warehouse, lines() + later).backtest("d", holdout="50%")
    assert {(row.baskets, row.hits, row.utility_per_basket, row.rule_share or 0) for row in found} == {(100, 0, 0, 0)}
    assert warehouse.backtest("d", holdout="25%")[0].hit_rate == 1
    assert (warehouse.runs(), found.notes[2].startswith("No basket had a rule")) == ([], True)


def test_a_backtest_says_what_it_measures_and_that_it_used_the_files_order(shop):
    said = cli("backtest", "d", "--output", "out.csv").stdout
    assert "in the order of the file, since they have no times" in said
    assert "say little" in said
    assert "This measures prediction, not added sales" in said
    with open("out.csv") as file:
        assert next(csv.DictReader(file))["hit_rate"] == "1.0"
    assert [row["group_key"] for row in cli_json("backtest", "d", "--by", "store")] == ["East"] * 5 + ["West"] * 5
    assert "has 3 items or more" in cli("backtest", "d", "--exclude", "c", code=2).stderr


def test_a_backtest_depends_on_its_seed_and_not_on_the_order_of_rows(warehouse):
    rows = [(t, item, earned, f"2025-01-{1 + t // 30:02}") for t, item, earned, *_ in lines(noise=600)]
    found = []
    for name in "de":
        warehouse.load(write_csv(f"{name}.csv", rows, ("tid", "item", "utility", "date")))
        found.append(warehouse.backtest(name))
        random.Random(1).shuffle(rows)
    assert found[0] == found[1] != warehouse.backtest("d", seed=1)


def test_a_job_finds_rules_suggests_and_backtests(shop):
    Path("job.toml").write_text(
        'dataset = "d"\n[[rules]]\nkeep = 1\npublish = "rules"\n'
        '[[recommend]]\nitems = ["Apples"]\noutput = "best.json"\n[[backtest]]\nholdout = "40%"\n'
    )
    assert "This measures prediction" in cli("run", "job.toml").stdout
    shop.rules("d", exclude="b")
    result = cli_json("run", "job.toml")
    assert (result["recommend"][0][0]["item"], shop.recommend("d", "a")[0].item) == ("b", "c")
    assert (result["runs"][0]["reused"], result["backtest"][0][0]["ranking"]) == (True, "skybasket")
    assert result["recommend"] == [json.loads(Path("best.json").read_text())]
    assert query(DB, "SELECT count(*) FROM rules") == [(5,)]
