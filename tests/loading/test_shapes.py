"""Baskets, matrices and lists in a cell give the lines that a file of lines would."""

import gzip
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import SHARED, need, offers, stored_lines, workbook, write_text
from skybasket import InputError

BASKETS = [["tea", "whole milk", "jam"], ["jam"], ["whole milk", "tea", "tea"]]
LINES = sorted({(str(number), item, 1) for number, basket in enumerate(BASKETS, 1) for item in basket})
ONE_HOT = {item: [item in basket for basket in BASKETS] for item in ("tea", "whole milk", "jam")}


def lines_of(warehouse, source, **options):
    warehouse.load(source, "d", replace=True, **options)
    return stored_lines(warehouse, "d")


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        "tea,whole milk,jam / jam / whole milk,tea,tea",
        "tea,whole milk,jam, / jam,,, /  / ,,, / whole milk, tea ,,tea",
        'tea;"whole milk" ;jam / jam / whole milk;tea;tea',
        "tea\twhole milk\tjam\r\njam\rwhole milk\ttea",
        "sep=; / # Exported on Monday / tea;whole milk;jam / jam / whole milk;tea",
        "Baskets of March,, / ,, / tea,whole milk,jam / jam,, / whole milk,tea, / ,,",
        "V1,V2,V3 / tea,whole milk,jam / jam,NA,NA / whole milk,tea,NA",
        "```csv / tea,whole milk,jam / jam / whole milk,tea / ```",
        "Baskets of May / tea,whole milk,jam / jam / whole milk,tea",
        '"","V1","V2","V3" / "1","tea","whole milk","jam" / "2","jam",NA,NA / "3","whole milk","tea",NA',
        "Products / tea,whole milk,jam / jam / whole milk,tea",
        '"tea,whole milk,jam" / "jam" / "whole milk,tea"',
        "Item 1,Item 2,Item 3 / tea,whole milk,jam / jam,, / whole milk,tea,",
        "Item(s),Item 1,Item 2,Item 3 / 3,tea,whole milk,jam / 1,jam,, / 2,whole milk,tea,",
        ",0,1,2 / 0,tea,whole milk,jam / 1,jam,, / 2,whole milk,tea,",
        '["tea", "whole milk", "jam"] / ["jam"] / ["whole milk", "tea"]',
        '[["tea", "whole milk", "jam"], ["jam"], ["whole milk", "tea"]]',
    ],
)
def test_basket_rows_need_no_option(warehouse, text):
    assert lines_of(warehouse, write_text(text)) == lines_of(warehouse, "d.csv", shape="baskets") == LINES
    assert warehouse.datasets()[0]["utility_meaning"].startswith("count")


def test_baskets_from_other_sources(warehouse):
    frame = pd.DataFrame([[*basket, None, None][:3] for basket in BASKETS])
    assert lines_of(warehouse, BASKETS) == lines_of(warehouse, [set(basket) for basket in BASKETS]) == LINES
    grouped = pd.DataFrame(LINES, columns=["order", "item", "n"]).groupby("order")["item"].apply(list)
    assert lines_of(warehouse, grouped[::-1]) == lines_of(warehouse, pl.Series(BASKETS)) == LINES
    for source in (frame, pl.DataFrame({"items": BASKETS}), workbook("b.xlsx", Sheet=BASKETS)):
        assert lines_of(warehouse, source, shape="baskets") == LINES
    assert lines_of(warehouse, [[0, 7], [], [7.0, None, float("nan")]]) == [("1", "0", 1), ("1", "7", 1), ("2", "7", 1)]


@pytest.mark.parametrize("text", ["tea /  / tea,jam / jam", "egg /  / tea,jam /  / jam", "egg / tea,jam / jam"])
def test_a_first_basket_of_one_item_is_no_title(warehouse, text):
    assert warehouse.load(write_text(text), shape="baskets").transactions == 3


def test_fimi(warehouse):
    write_text("# shop / @ITEM=7=Tea / 12 7 031  /  / 7\t12 12 / 0", "d.dat")
    assert [line[:2] for line in lines_of(warehouse, "d.dat")] == [
        ("1", "031"), ("1", "12"), ("1", "7"), ("2", "12"), ("2", "7"), ("3", "0"),
    ]  # fmt: skip
    assert warehouse.explain("d", "Tea").support == 2
    with pytest.raises(InputError, match="line 201: '1 x' is not whole numbers"):
        warehouse.load(write_text("1 2 / " * 200 + "1 x"), "other")


def test_baskets_are_appended_once(warehouse):
    first, second = write_text("a,b / a", "1.csv"), write_text("b,c,a / c", "2.csv")
    for files in ([first], [first, second], [second]):
        summary = warehouse.load(files, "d", append=True)
    assert (summary.changed, summary.transactions, summary.lines) == (False, 4, 7)
    assert [warehouse.load([["x"], ["x", "y"]], "d", append=True).transactions for _ in range(2)] == [6, 8]


def test_a_small_batch_is_baskets_too_and_a_grown_file_is_refused(warehouse):
    warehouse.load(write_text("a,b / a"))
    assert warehouse.load(write_text("a,b / b,c", "small.csv"), "d", append=True).transactions == 4
    write_text("a,b / a / c,d")
    for mode, message in (("append", "has grown"), ("upsert", "needs transaction ids")):
        with pytest.raises(InputError, match=message):
            warehouse.load("d.csv", **{mode: True})
    assert warehouse.load(write_text("c,d / c"), append=True).transactions == 6


def test_a_grown_file_is_known_when_gzipped(warehouse):
    Path("d.csv.gz").write_bytes(gzip.compress(b"a,b\na\n"))
    warehouse.load("d.csv.gz")
    Path("d.csv.gz").write_bytes(gzip.compress(b"a,b\na\nc,d\n"))
    with pytest.raises(InputError, match="has grown"):
        warehouse.load("d.csv.gz", append=True)


def test_baskets_that_start_with_an_id(warehouse):
    write_text(" / ".join(f"T{number},tea{',jam' * (number % 2)}{',egg' * (number % 3 > 1)}" for number in range(9)))
    with pytest.raises(InputError, match='transaction="1"'):
        warehouse.load("d.csv")
    assert lines_of(warehouse, "d.csv", shape="baskets", transaction="1")[:2] == [("T0", "tea", 1), ("T1", "jam", 1)]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("tea,jam / jam,egg / egg,tea", {}, 'shape="baskets"'),
        ("tea,jam,egg / 1,0,1 / 0,1,1", {}, 'shape="matrix"'),
        ("1 0 1 / 0 1 1", {}, 'shape="matrix"'),
        ("Bericht / Bon,Artikel,Menge / 1,Tee,2 / 2,Tee,1 / 2,Brot,1", {}, "clearly the utility"),
        ("order id,items / 1,tea;jam / 2,jam / 3,a;b;c / 4,a;b;c;d", {}, 'item="items", count=True, split='),
        ("order id,item / 1,tea;jam / 2,jam", {}, 'split=";"'),
        ("order id,items,total / 1,tea;jam,4", {"split": ";"}, "needs count=True"),
        ("order id,item,gezahlt / 1,tea,2.50 / 1,jam,3", {}, 'utility="gezahlt"'),
        ("Transaction,Items / 1,tea,jam / 2,jam", {}, 'transaction="1"'),
        ("tea jam / jam", {"shape": "baskets"}, 'delimiter="space"'),
        ('tea,"jam / jam', {"shape": "baskets"}, "line 1.*never closed"),
        ("tea,jam / jam", {"shape": "baskets", "utility": "x"}, "does not go with"),
        ("shop,tea / East,1", {"shape": "matrix"}, "'East' in column 'shop'.*`group`"),
        ("tea,tea / 1,1", {"shape": "matrix"}, "'tea' twice"),
        ("Zettel,tea,jam / 11,1,0 / 12,1,1 / 13,0,1 / 14,1,1", {"shape": "matrix"}, 'transaction="Zettel"'),
        ("% Weka / @RELATION shop / @attribute tea {t} / @data / t", {}, "ARFF"),
        ("1 2 -1 3 -1 -2 / 2 -1 -2", {}, "sequences"),
        ("1 3:1 7:1 / 0 2:1 3:0.5", {}, "LIBSVM"),
        ('<?xml version="1.0"?> / <orders/>', {}, "XML"),
        ("SQLite format 3\0", {}, "SQLite.*url="),
    ],
)
def test_what_is_not_clear_is_named(warehouse, text, options, message):
    with pytest.raises(InputError, match=message):
        warehouse.load(write_text(text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "tea,whole milk,jam / 1,1,1 / 0,,1 / 1,1.0,0.0",
        "Shop / tea;whole milk;jam / TRUE;yes;x / false;No;t / True;Y;?",
        ",tea,whole milk,jam / 0,True,True,True / 1,False,False,True / 2,True,True,False",
        "order_id,total,tea,whole milk,jam / 1,3,1,1,1 / 2,1,0,0,1 / 3,2,1,1,0",
        "tea,Order ID,whole milk,jam / 1,1,1,1 / 0,2,NA,1 / 1,3,1,0",
        "Order ID;tea;whole milk;jam / 1;1,0;1,0;1,0 / 2;0,0;0,0;1,0 / 3;1,0;1,0;0,0",
        "Sum,Column Labels,,, / Row Labels,tea,whole milk,jam,Grand Total / 1,1,1,1,3 / 2,,,1,1 / 3,1,1,,2 / "
        "Grand Total,2,2,2,6",
    ],
)
def test_a_matrix_as_text(warehouse, text):
    assert lines_of(warehouse, write_text(text), shape="matrix") == LINES


def test_a_matrix_from_other_sources(warehouse, connection):
    frame = pd.DataFrame(ONE_HOT)
    pq.write_table(pa.table(ONE_HOT), "m.parquet")
    sheet = workbook("m.xlsx", Sheet=[list(ONE_HOT), *zip(*ONE_HOT.values(), strict=True)])
    sparse = frame.astype(pd.SparseDtype(bool, False))
    for source in (frame, frame.astype("int8"), frame.where(frame), sparse, pl.DataFrame(ONE_HOT), "m.parquet", sheet):
        assert lines_of(warehouse, source, shape="matrix") == LINES
    connection.execute("CREATE TABLE wide AS FROM 'm.parquet'")
    assert lines_of(warehouse, None, table="wide", shape="matrix") == LINES
    with pytest.raises(InputError, match="twice"):
        warehouse.load(table="wide", name="d", shape="matrix", append=True)


def test_a_matrix_of_utilities_with_context(warehouse):
    write_text("Bon;Date;Customer ID;Shop;tea;jam / A;31.01.2025;7;East;2,50;-1,25 / B;01.02.2025;8;West;0,00;4,00")
    options = {"shape": "matrix", "transaction": "Bon", "group": "Shop"}
    assert lines_of(warehouse, "d.csv", **options) == [("A", "jam", -1.25), ("A", "tea", 2.5), ("B", "jam", 4)]
    assert [(one.item, one.utility) for one in warehouse.items("d", since="2025-02", only="Shop=West")] == [("jam", 4)]
    assert warehouse.datasets()[0]["customers"] == 2
    assert {line[2] for line in lines_of(warehouse, "d.csv", count=True, **options)} == {1}
    pivot = pd.DataFrame({"bon": list("AAB"), "sku": ["tea", "jam", "jam"], "paid": [2.5, -1.25, 4]})
    assert lines_of(warehouse, pivot.pivot(index="bon", columns="sku"), shape="matrix")[0] == ("A", "jam", -1.25)


def test_a_matrix_of_thousands_of_items(warehouse):
    rows = [[f"i{at}" for at in range(3000)], *([str(int(at % 50 == row)) for at in range(3000)] for row in range(50))]
    summary = warehouse.load(write_text(" / ".join(map(",".join, rows))), shape="matrix")
    assert (summary.transactions, summary.items, summary.lines) == (50, 3000, 3000)


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("order id,items / 1,tea;whole milk; jam / 2,jam; / 3,whole milk;tea;tea / 4,", ";"),
        ("order id,items / 1,2 x tea;whole milk (x2);jam / 2,1x jam / 3,whole milk;tea x 3", ";"),
        ("products,note / tea|whole milk|jam,x / jam,x / whole milk|tea,x", "pipe"),
        ("""tid;item / 1;['tea', 'whole milk', 'jam'] / 2;["jam"] / 3;{whole milk,tea} / 4;[]""", ","),
    ],
)
def test_a_list_in_one_cell(warehouse, text, mark):
    assert lines_of(warehouse, write_text(text), split=mark, count=True) == LINES
    assert lines_of(warehouse, "d.csv", split=mark) == LINES


def test_a_mark_within_brackets_and_a_size_are_part_of_a_name(warehouse):
    write_text("order id;items / 1;2 x Soup, Pie (ham, egg), 2 x 4 plank, Tea :(")
    assert [item for _, item, _ in lines_of(warehouse, "d.csv", split=",")] == [
        "2 x 4 plank",
        "Pie (ham, egg)",
        "Soup",
        "Tea :(",
    ]


def test_rs_row_names_are_no_items_in_baskets_of_two(warehouse):
    write_text('"","V1","V2" / "1","tea","jam" / "2","tea","ham"')
    assert [item for _, item, _ in lines_of(warehouse, "d.csv", shape="baskets")] == ["jam", "tea", "ham", "tea"]


def test_a_product_called_total_stays_in_a_matrix(warehouse):
    assert warehouse.load(write_text("total,milk,jam / 1,1,0 / 0,1,1 / 1,0,0"), shape="matrix").items == 3


def test_lists_that_have_a_type(warehouse):
    table = pa.table({"order_id": [1, 2, 3], "items": BASKETS, "total": [5.0, 1.5, 4.0]})
    table.to_pandas().to_json("d.jsonl", orient="records", lines=True)
    for source in (table, table.to_pandas(), "d.jsonl"):
        assert lines_of(warehouse, source, split=",", count=True) == LINES


@pytest.mark.quick
def test_orders_without_money_are_counted(warehouse):
    header = "order id,item,date,store_id,line no,reordered,note"
    write_text(f"{header} / 1,tea,2025-01-02,4,1,0,gift / 1,tea,2025-01-02,4,2,1, / 2,jam,2025-01-03,5,1,1,")
    assert lines_of(warehouse, "d.csv") == [("1", "tea", 1), ("2", "jam", 1)]
    assert offers(warehouse, write_text("order id,item,qty / 3,tea,2"))[-1][0] == {"count": True}


def test_counts_and_money_are_never_added_up(warehouse):
    plain, priced = (
        write_text("order id,item / 1,tea", "plain.csv"),
        write_text("order id,item,profit / 2,tea,3", "p.csv"),
    )
    with pytest.raises(InputError, match="cannot be added up"):
        warehouse.load([plain, priced], "both")
    for first, second in ((plain, priced), (priced, plain)):
        warehouse.load(first, "d", replace=True)
        with pytest.raises(InputError, match="Nothing was changed"):
            warehouse.load(second, "d", append=True)
    with pytest.raises(InputError, match="holds money"):
        warehouse.load(plain, "d", refresh=True)


def test_the_groceries_baskets_in_every_shape(warehouse):
    need((file := SHARED / "data/groceries_baskets.csv.gz").exists(), "the reference data")
    baskets = [
        [item.strip() for item in row.split(",")] for row in gzip.decompress(file.read_bytes()).decode().splitlines()
    ]
    expected = lines_of(warehouse, file)
    assert (len(expected), len({line[1] for line in expected})) == (43_367, 169)
    one_hot = pd.Series(map("|".join, baskets)).str.get_dummies()
    one_hot.to_csv("m.csv")
    Path("cells.csv").write_text("items\n" + "\n".join(map(";".join, baskets)))
    assert lines_of(warehouse, baskets) == lines_of(warehouse, one_hot, shape="matrix") == expected
    assert lines_of(warehouse, "m.csv", shape="matrix") == expected
    assert lines_of(warehouse, "cells.csv", split=";", count=True) == expected
