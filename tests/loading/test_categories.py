"""Catalogs, levels and taxonomies."""

import pandas as pd
import pytest

from helpers import write_text
from skybasket import InputError

pytestmark = pytest.mark.quick

LINES = "tid,sku,profit / 1,1,1 / 1,2,2 / 2,3,4 / 2,4,8 / 3,5,16 / 3,Tins,32 / 3,7,64"
CATALOG = (
    "Products / sku;name;aisle;shelf / 1;Peas;Food;Other / 2;Soap;Home;Other / 3;Beans;Food;Tins / 4;Rice;Food; / "
    "5;Mop;Home;Home / 6;Oats;Food;Cereal / 7;Card;;Post / 1;Peas;Food;Other"
)


def earned(warehouse, level):
    return {one.item: one.utility for one in warehouse.items("d", level=level)}


@pytest.fixture
def shop(warehouse):
    warehouse.load(write_text(LINES), catalog=write_text(CATALOG, "c.csv"), levels="aisle, shelf")
    return warehouse


def test_a_category_is_its_whole_path_and_no_utility_is_lost(shop):
    assert earned(shop, "aisle") == {"Food": 13, "Home": 18, "Tins": 32, "7": 64}
    assert earned(shop, "shelf") == {
        "Food > Other": 1, "Home > Other": 2, "Food > Tins": 4, "4": 8, "Home > Home": 16, "Tins": 32, "Post": 64,
    }  # fmt: skip
    with pytest.raises(InputError, match="'Other' belongs to 2 items"):
        shop.explain("d", "Other", level="shelf")
    assert shop.mine("d", top_k=1, level="mixed", include="Soap").patterns()[0].labels == ["Peas", "Soap"]


def test_the_public_views(shop):
    assert shop.sql("SELECT levels FROM mining.datasets") == [{"levels": ["aisle", "shelf"]}]
    assert shop.sql("SELECT name, level, depth, parent FROM mining.categories WHERE category = 'Food > Other'") == [
        {"name": "Other", "level": "shelf", "depth": 2, "parent": "Food"}
    ]
    assert shop.sql(
        "SELECT category, sum(utility) AS utility FROM mining.lines JOIN mining.item_categories USING (dataset, item) "
        "WHERE level = 'aisle' GROUP BY category ORDER BY category"
    ) == [{"category": "Food", "utility": 13}, {"category": "Home", "utility": 18}]


def test_an_exported_dataset_keeps_them(shop):
    before = earned(shop, "shelf")
    shop.export_dataset("d", "out.csv")
    shop.load("out.csv", "d", levels="aisle,shelf", replace=True)
    assert earned(shop, "shelf") == before


def test_a_batch_needs_no_catalog_and_a_new_one_moves_items(shop):
    before = shop.mine("d", level="aisle", top_k=1)
    shop.load(write_text("tid,sku,profit / 4,6,128", "more.csv"), "d", append=True)
    assert (earned(shop, "aisle")["Food"], shop.explain("d", "Oats").utility) == (141, 128)
    moved = write_text("sku,aisle,shelf / 6,Home,Cereal", "moved.csv")
    assert [shop.load("more.csv", "d", append=True, catalog=moved).changed for _ in range(2)] == [True, False]
    assert (earned(shop, "aisle")["Food"], shop.explain("d", "Oats").utility) == (13, 128)
    assert shop.run(before.run_id).patterns() == before.patterns()
    with pytest.raises(InputError, match="has the levels aisle,shelf"):
        shop.load("more.csv", "d", append=True, catalog=moved, levels="shelf")


@pytest.mark.parametrize("merged_first", [True, False])
def test_a_batch_keeps_the_categories_whether_or_not_it_merges_case(warehouse, merged_first):
    options = {"catalog": write_text("sku,aisle / TEA,Drinks", "c.csv"), "levels": "aisle"}
    warehouse.load(write_text("tid,sku,profit / 1,TEA,1"), merge_case=merged_first, **options)
    warehouse.load(write_text("tid,sku,profit / 2,TEA,2"), merge_case=not merged_first, append=True)
    assert earned(warehouse, "aisle") == {"Drinks": 3}


def test_a_category_has_the_id_that_one_load_would_give_it(warehouse):
    warehouse.load(write_text("tid,sku,profit,aisle,shelf / 1,a,1,Home,Other"), levels=["aisle", "shelf"])
    warehouse.load(write_text("tid,sku,profit,aisle,shelf / 2,b,2,Food,Other"), append=True)
    assert earned(warehouse, "shelf") == {"Home > Other": 1, "Food > Other": 2}


def test_levels_of_the_lines_and_of_a_catalog_together(warehouse, connection):
    write_text("tid,sku,profit,shelf / 1,1,1,Tins / 2,1,1,Jars / 3,1,1,Jars / 3,2,4,")
    connection.execute(
        "CREATE TABLE products AS FROM (VALUES (1, 'Food', 'Peas'), (2, 'Home', 'Mop')) t(id, aisle, what)"
    )
    for catalog in ("products", pd.DataFrame({"sku": [1.0, 2.0], "aisle": ["Food", "Home"], "what": ["Peas", "Mop"]})):
        summary = warehouse.load("d.csv", catalog=catalog, levels="aisle,shelf", label="what", replace=True)
        assert {one.label: one.utility for one in warehouse.items("d", level="shelf")} == {"Jars": 3, "Mop": 4}
        assert "1 item whose lines name several categories" in str(summary)


def test_a_changed_catalog_or_taxonomy_is_loaded_again(warehouse):
    write_text(LINES)
    for option, texts in {"catalog": "sku,aisle / 1,{}", "taxonomy": "1,{}"}.items():
        options = {option: "side.csv", "levels": "aisle" * (option == "catalog"), "refresh": True}
        for name, changed in (("A", True), ("A", False), ("A /  ", False), ("B", True)):
            write_text(texts.format(name), "side.csv")
            assert warehouse.load("d.csv", **options).changed == changed
        assert "B" in earned(warehouse, options["levels"] or "1")
        with pytest.raises(InputError, match="would be lost"):
            warehouse.mine("d").export("side.csv")


def test_a_taxonomy_of_any_depth(warehouse):
    chain = [f"n{depth},n{depth + 1}" for depth in range(1200)]
    summary = warehouse.load(
        write_text("1 2:3:1 2"), taxonomy=write_text(" / ".join(["1,n0", "2,n5", "1,n0", *chain]), "t.txt")
    )
    assert (len(summary.levels), earned(warehouse, "1"), earned(warehouse, "1201")) == (
        1201,
        {"n1200": 3},
        {"n0": 1, "2": 2},
    )
    assert warehouse.mine("d", level="mixed", min_utility=3).pattern_count == 1196 + 6


@pytest.mark.parametrize(
    ("side", "options", "message"),
    [
        ("1,A / A,B / B,A", {"taxonomy": "side.csv"}, "cycle: A > B > A"),
        ("1,1", {"taxonomy": "side.csv"}, "cycle"),
        ("1,A / 1,B", {"taxonomy": "side.csv"}, "two parents"),
        ("1,2", {"taxonomy": "side.csv"}, "'2' is a parent in the taxonomy, and also an item"),
        ("1,A,B", {"taxonomy": "side.csv"}, "Line 1 .* child,parent"),
        ("x,A", {"taxonomy": "side.csv"}, "none of the items"),
        ("sku,aisle / 1,A / 1,B", {"catalog": "side.csv", "levels": "aisle"}, "two different categories"),
        ("sku,aisle / 01,A", {"catalog": "side.csv", "levels": "aisle"}, "none of the items.*`catalog_item`"),
        ("sku,aisle / 1,A", {"catalog": "side.csv", "levels": "aile"}, "Did you mean 'aisle'"),
        ("sku,aisle / 1,A", {"catalog": "side.csv"}, "would give nothing"),
        ("x", {"levels": "aisle"}, "add `catalog`"),
        ("x", {"levels": "mixed"}, "Rename it"),
        ("x", {"levels": "a", "taxonomy": "side.csv"}, "only one"),
    ],
)
def test_what_is_wrong_with_them_is_named(warehouse, side, options, message):
    write_text(side, "side.csv")
    with pytest.raises(InputError, match=message):
        warehouse.load(write_text(LINES), **options)
    assert warehouse.datasets() == []


def test_a_later_item_may_not_be_a_parent(warehouse):
    warehouse.load(write_text(LINES), taxonomy=write_text("1,A", "t.txt"))
    with pytest.raises(InputError, match="'A' is a parent"):
        warehouse.load(write_text("tid,sku,profit / 9,A,1"), append=True)
