"""Runs by name, which rules serve, and scores from SQL alone."""

import pytest

from helpers import cli, cli_json, shop_lines, write_csv, write_text
from skybasket import InputError

pytestmark = pytest.mark.quick


@pytest.fixture
def shop(warehouse):
    lines = [
        (*line, "Letters" if line[1] in "abcd" else "Noise") for line in shop_lines({"ab": 30, "cd": 12}, noise=50)
    ]
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "aisle")), levels="aisle")
    return warehouse


def served(warehouse):
    found = warehouse.recommend("d", ["c"])
    macro = warehouse.sql("SELECT item, source FROM mining.recommend('d', ['c'], 3)")
    assert macro == [{"item": one.item, "source": one.source} for one in found]
    return found.run_id


def test_a_name_stands_for_the_newest_run_that_has_it(on_disk):
    for k in (1, 2):
        cli("mine", "paper", "--top-k", k, "--as", "best")
    on_disk.mine("paper", top_k=3, run_name="other")
    assert (on_disk.run("best").run_id, len(on_disk.diff("best", "other"))) == (2, 1)
    assert 'Run 2, named "best", of paper' in cli("show", "best").stdout
    on_disk.mine("paper")
    assert on_disk.prune(keep=1) == [1]
    assert cli_json("drop", "--run", "best")["dropped_runs"] == [2]
    with pytest.raises(InputError, match="Did you mean 'other'"):
        on_disk.run("othre")
    with pytest.raises(InputError, match="is a dataset, not a run"):
        on_disk.drop_runs(["paper"])
    with pytest.raises(InputError, match="more than digits"):
        on_disk.mine("paper", run_name="12")


def test_a_reused_run_takes_the_name_unless_it_has_another(shop):
    shop.mine("d")
    runs = [shop.mine("d", reuse=True, run_name=name) for name in ("a", None, "b", "a")]
    assert [(run.run_id, run.name, run.reused) for run in runs] == [
        (1, "a", True), (1, "a", True), (2, "b", False), (1, "a", True),
    ]  # fmt: skip


def test_only_rules_of_items_take_over_serving(shop):
    shop.rules("d")
    assert (len(shop.rules("d", min_support=1000)), shop.rules("d", level="aisle").run_id) == (0, 3)
    assert (served(shop), shop.prune(keep=1)) == (1, [])
    assert shop.recommend("d", ["Letters"], run=3).run_id == 3


def test_live_rules_serve_until_others_are_named_so(shop):
    shop.rules("d", run_name="live")
    shop.rules("d", min_support=20)
    assert (served(shop), shop.prune(keep=1)) == (1, [])
    shop.rules("d", min_support=1000, run_name="live")
    assert served(shop) == 1
    shop.rules("d", min_support=25, run_name="live")
    assert served(shop) == shop.recommend("d", ["c"], run="live").run_id == 4
    assert shop.rules("d", run_name="live", reuse=True).reused
    assert served(shop) == shop.run("live").run_id == 1


@pytest.mark.parametrize(
    ("items", "support", "utility"),
    [
        (["T", "J"], 2, 11),
        (["Tea", " J ", "T"], 2, 11),
        (["Jam"], 3, 13),
        (["Drinks", "Jam"], 3, 23),
        (["T", "typo"], 0, 0),
        (["T", "item"], 0, 0),
        ([], 0, 0),
    ],
)
def test_score_takes_ids_labels_and_categories(warehouse, items, support, utility):
    rows = "1,T,Tea,4,Drinks / 1,J,Jam,3,Food / 2,T,Tea,5,Drinks / 2,J,Jam,-1,Food / 3,C,T,1,Drinks / 3,K,Jam,11,Food"
    warehouse.load(write_text(f"tid,sku,product_name,profit,aisle / {rows}"), levels="aisle")
    warehouse.load("d.csv", "other")
    [row] = warehouse.sql(f"FROM mining.score('d', {items})")
    assert (row["support"], row["utility"], row["transactions"]) == (support, utility, 3)


def test_score_agrees_with_every_pattern_of_a_run(shop):
    run = shop.mine("d", top_k=40, level="mixed")
    rows = shop.sql(
        "SELECT p.support = s.support AND p.utility = s.utility AND p.utility_share = s.utility_share AS agrees "
        "FROM mining.patterns AS p, mining.score(dataset, items) AS s"
    )
    assert [row["agrees"] for row in rows] == [True] * len(run)
