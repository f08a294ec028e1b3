"""Measures, explanations, differences and exports."""

import csv
import json
from decimal import Decimal as D
from pathlib import Path

import pytest
from python_calamine import CalamineWorkbook

from helpers import PAPER_LINES, cli, dense_lines, query, stored_lines, write_csv
from skybasket import InputError

LABELLED = [(1, "7", 5, "Tea"), (1, "8", 1, "7"), (2, "9", 1, "Jam"), (2, "10", 1, "Jam")]
HOSTILE = [("1", "=cmd()", "-0.5", "@SUM(A1)", "+x"), ("1", 'a"b, c', "-123456789012.000001", "=1+1", "+x")]


@pytest.mark.quick
def test_measures(on_disk):
    [pattern] = on_disk.mine("paper", min_utility=32).patterns()
    assert (pattern.utility_share, pattern.utility_per_transaction, pattern.all_confidence) == (
        37 / 98,
        18.5,
        0.4,
    )
    assert pattern.lift == pytest.approx((2 / 7) / (4 / 7 * 4 / 7 * 5 / 7 * 3 / 7))


@pytest.mark.quick
def test_sorting_and_filtering(on_disk):
    run = on_disk.mine("paper", min_utility=1)
    everything = run.patterns()
    for sort, key in {
        "lift": "lift",
        "support": "support",
        "per-transaction": "utility_per_transaction",
    }.items():
        assert run.patterns(5, sort=sort) == sorted(everything, key=lambda p: -getattr(p, key))[:5]
    assert run.patterns(item=["a", "f"]) == [p for p in everything if {"a", "f"} <= set(p.items)]


def test_items_are_named_by_id_then_label(warehouse):
    warehouse.load(write_csv("d.csv", LABELLED, ("tid", "item", "utility", "label")))
    for name in ("7", "Tea"):
        assert [p.items for p in warehouse.mine("d", include=name, max_length=1).patterns()] == [["7"]]
    for options, message in [
        ({"include": "Jam"}, "'10', '9'"),
        ({"exclude": "tee"}, "Did you mean 'Tea'"),
        ({"include": "7", "exclude": "Tea"}, "both"),
    ]:
        with pytest.raises(InputError, match=message):
            warehouse.mine("d", **options)


def test_explain_agrees_with_mining(on_disk):
    for pattern in on_disk.mine("paper", top_k=6).patterns():
        found = on_disk.explain("paper", pattern.items)
        assert (found.utility, found.support, found.all_confidence) == (
            pattern.utility,
            pattern.support,
            pattern.all_confidence,
        )
        assert found.lift == pytest.approx(pattern.lift)


@pytest.mark.quick
def test_explain_any_itemset(on_disk):
    found = on_disk.explain("paper", ["d", "a"])
    assert [(part.item, part.utility, part.confidence) for part in found.items] == [
        ("a", 13, 3 / 5),
        ("d", 15, 3 / 4),
    ]
    assert found.items[0].lift == pytest.approx((3 / 5) / (4 / 7))
    assert [(row["transaction"], row["utility"]) for row in found.transactions] == [
        ("T5", 10),
        ("T2", 9),
        ("T3", 9),
    ]
    never = on_disk.explain("paper", ["f", "g"])
    assert (never.utility, never.support, never.lift, never.transactions) == (0, 0, None, [])


@pytest.mark.quick
def test_diff(on_disk):
    on_disk.mine("paper", top_k=3)
    on_disk.load(write_csv("more.csv", [("T8", "a", 1), ("T8", "d", 5), ("T9", "z", 99)]), "paper", append=True)
    on_disk.mine("paper", top_k=3)
    found = on_disk.diff(1, 2)
    assert [
        (row["change"], "".join(row["items"]), row["utility_before"], row["utility_after"]) for row in found.patterns
    ] == [
        ("new", "z", 0, 99),
        ("changed", "ad", 28, 34),
        ("left the list", "ade", 31, 31),
    ]
    assert (found.new, found.gone, found.left, found.changed, found.unchanged) == (1, 0, 1, 1, 1)


def test_a_pattern_that_grew_is_not_gone(warehouse):
    warehouse.load(write_csv("d.csv", [(1, "a", 5), (2, "b", 1)]))
    warehouse.mine("d", top_k=1)
    warehouse.load(write_csv("more.csv", [(3, "a", "0.5"), (4, "b", 9)]), "d", append=True)
    warehouse.mine("d", top_k=1)

    def figures(before, after):
        return [(r["change"], r["utility_before"], r["utility_after"]) for r in warehouse.diff(before, after).patterns]

    assert figures(1, 2) == [("new", 1, 10), ("left the list", 5, D("5.5"))]
    assert figures(2, 1) == [("left the list", 10, 1), ("new", D("5.5"), 5)]
    warehouse.load(write_csv("d.csv", [(1, "c", 2)]), replace=True)
    warehouse.mine("d", top_k=1)
    assert figures(1, 2) == [("new", None, 10), ("left the list", 5, None)]
    assert figures(1, 3) == [("gone", 5, 0), ("new", None, 2)]


@pytest.mark.parametrize("per_group", [False, True])
def test_a_diffs_figures_are_those_of_explain(warehouse, per_group):
    header = ("tid", "item", "utility", "shop")
    lines = [(t, item, utility - 3, t % 3) for t, item, utility in dense_lines(60, 7, 0.5)]
    for name in ("early", "d"):
        warehouse.load(write_csv("d.csv", lines, header), name, group="shop", where="tid < 20")
    warehouse.mine("d", top_k=15, per_group=per_group)
    warehouse.load("d.csv", "d", group="shop", where="true", append=True)
    warehouse.mine("d", top_k=15, per_group=per_group)
    rows = warehouse.diff(1, 2).patterns
    assert {"new", "left the list"} <= {row["change"] for row in rows}
    for row in rows:
        for side, name in {"before": "early", "after": "d"}.items():
            found = warehouse.explain(name, row["items"], group=row["group_key"])
            assert (row[f"utility_{side}"], row[f"support_{side}"]) == (found.utility, found.support)


def test_below_a_fixed_minimum_a_pattern_is_gone(on_disk):
    on_disk.mine("paper", min_utility=30)
    on_disk.load(write_csv("more.csv", [("T8", item, -1) for item in "ade"]), "paper", append=True)
    on_disk.mine("paper", min_utility=30)
    assert [(row["change"], row["items"]) for row in on_disk.diff(1, 2).patterns] == [("gone", list("ade"))]


def test_items_that_share_a_label_are_told_apart(on_disk):
    on_disk.mine(write_csv("d.csv", LABELLED, ("tid", "item", "utility", "label")), max_length=1).report("r.html")
    for text in (
        cli("show").stdout,
        cli("diff", 1, on_disk.mine("d", top_k=1).run_id).stdout,
        Path("r.html").read_text(),
    ):
        assert ("Jam (9)" in text, "Jam (10)" in text, "Tea (7)" in text) == (True, True, False)


def test_groups_have_distinct_keys(warehouse):
    groups = [("x / y", "z"), ("x", "y / z"), ("x /", "y"), ("x", "/ y"), ("(none)", "a"), ("", "a"), ('"x / y"', "z")]
    lines = [(n, "tea", n, *group) for n, group in enumerate(groups, 1)]
    run = warehouse.mine(
        write_csv("d.csv", lines, ("tid", "item", "utility", "a", "b")), group=["a", "b"], per_group=True
    )
    found = {pattern.group_key: pattern.utility for pattern in run.patterns()}
    assert (len(found), found['"x / y" / z'], found["(none) / a"]) == (7, 1, 6)
    assert found == {key: warehouse.explain("d", "tea", group=key).utility for key in found}


def test_advice_says_when_there_are_no_baskets(warehouse):
    warehouse.load(write_csv("d.csv", [(t, t % 3, 1) for t in range(9)]))
    for options in ({}, {"min_length": 2}):
        [advice] = warehouse.mine("d", **options).advice()
        assert "no baskets" in advice
        assert "min_length" not in advice


def test_advice(warehouse):
    warehouse.load(write_csv("d.csv", [(t, "bread", 1) for t in range(200)] + [("big", i, 1000) for i in range(8)]))
    assert "min_support=10" in warehouse.mine("d").advice()[0]
    assert "min_length=2" in warehouse.mine("d", min_support=10).advice()[0]
    assert "relax `min_length`" in warehouse.mine("d", min_utility=1, min_length=9).advice()[0]


@pytest.mark.quick
def test_exports_keep_text_text_and_numbers_numbers(warehouse):
    run = warehouse.mine(
        write_csv("d.csv", HOSTILE, ("tid", "item", "utility", "label", "shop")), group="shop", per_group=True
    )
    for name in ("out.csv", "out.xlsx", "out.json", "out.jsonl", "out.parquet", "out.txt"):
        run.export(name)
    first = next(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert (first["items"], first["utility"], first["group_key"]) == ('["=cmd()"]', "-0.5", "'+x")
    sheet = CalamineWorkbook.from_path("out.xlsx").get_sheet_by_index(0, load_merged_cells=False)
    cells = dict(zip(*sheet.to_python()[:2], strict=True))
    assert (cells["utility"], cells["group_key"]) == (-0.5, "+x")
    expected = [(p.items, p.utility) for p in run.patterns()]
    for rows in (
        json.loads(Path("out.json").read_text(), parse_float=D),
        [json.loads(line, parse_float=D) for line in Path("out.jsonl").read_text().splitlines()],
    ):
        assert [(row["items"], row["utility"]) for row in rows] == expected
    assert [(row["items"], row["utility"]) for row in warehouse.sql("FROM 'out.parquet'")] == expected
    assert Path("out.txt").read_text().splitlines()[:2] == [
        '=cmd() #UTIL: -0.5 #GROUP: "+x"',
        '"a\\"b, c" #UTIL: -123456789012.000001 #GROUP: "+x"',
    ]
    warehouse.export_dataset("d", "lines.csv")
    assert Path("lines.csv").read_text().splitlines()[1] == "1,'=cmd(),'@SUM(A1),-0.5,'+x"


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.jsonl", "out.xlsx"])
def test_an_exported_dataset_loads_again(on_disk, name):
    on_disk.export_dataset("paper", name)
    on_disk.load(name)
    assert stored_lines(on_disk, "out") == sorted(PAPER_LINES)


def test_an_export_never_replaces_a_database(on_disk):
    with pytest.raises(InputError, match="would be lost"):
        on_disk.mine("paper").export("warehouse.duckdb", "csv")
    assert query("warehouse.duckdb", "SELECT count(*) FROM mining.runs") == [(1,)]
