"""Files that look sound and could be read wrongly in silence."""

import unicodedata
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from helpers import offers, stored_lines, workbook, write_csv, write_text
from skybasket import InputError

DECOMPOSED = unicodedata.normalize("NFD", "café")


@pytest.mark.parametrize("day", ["", "2025-01-01"])
def test_numbers_that_restart_for_each_user(warehouse, day):
    lines = ["1,1,tea", "1,1,jam", "2,1,egg", "2,1,ham", "1,2,tea", "2,2,egg"]
    write_text(" / ".join(["user_id,order_number,product_id,date", *(f"{line},{day}" for line in lines)]))
    assert warehouse.load("d.csv", **offers(warehouse, "d.csv")[0][0]).transactions == 4


def test_an_order_that_is_not_set_is_no_order(warehouse):
    write_text("order,sku,sales / 1,tea,1 / (not set),tea,2 / (not set),jam,4")
    assert warehouse.load("d.csv", **offers(warehouse, "d.csv")[0][0]).total_utility == 1


@pytest.mark.parametrize(
    "nobody", ["Guest", "WALK-IN", "Walk in Customer", "Laufkunde", "(not set)", "0", "-1", "C9999"]
)
def test_what_stands_for_no_customer(warehouse, nobody):
    header = ("order", "sku", "sales", "customer id")
    rows = [(order, "tea", 1, buyer) for order, buyer in enumerate([nobody, nobody, "7", "8"])]
    assert warehouse.load(write_csv("d.csv", rows, header)).customers == 2
    assert warehouse.load(write_csv("d.csv", [(9, "tea", 1, nobody)], header), append=True).customers == 2


def test_a_zero_is_a_customer_unless_it_has_far_more_orders(warehouse):
    frame = pd.DataFrame({"order": range(40), "sku": "tea", "sales": 1, "customer_id": [0, 1, 2, 3] * 10})
    assert warehouse.load(frame, "d").customers == 4
    assert warehouse.load(frame.assign(customer_id=[0] * 20 + [*range(1, 21)]), "e").customers == 20


def test_an_accent_is_the_same_however_it_is_written(warehouse):
    profits = write_text(f"item,profit / {DECOMPOSED},2", "p.csv")
    warehouse.load(write_text(f"order,item,qty / 1,café,1 / 1,{DECOMPOSED},1 / 2,{DECOMPOSED},1"), profits=profits)
    assert stored_lines(warehouse, "d") == [("1", "café", 4), ("2", "café", 2)]


def test_a_batch_keeps_the_accent_of_an_item_that_an_earlier_release_stored(warehouse, connection):
    warehouse.load(write_text("order,item,sales / 1,café,1"))
    connection.execute("UPDATE mining.stored_items SET item = ?", [DECOMPOSED])
    assert warehouse.load(write_text("order,item,sales / 2,café,1"), append=True).items == 1


def test_a_no_break_space_spoils_no_label(warehouse):
    write_text("order,sku,product name,sales / 1,T,Green tea,1 / 2,T,Green\xa0tea,1 / 2,J,Jam,1 / 3,J,Jam,1")
    assert warehouse.load("d.csv").notes == []
    assert {row["label"] for row in warehouse.sql("FROM mining.lines")} == {"Green tea", "Jam"}


@pytest.mark.parametrize("ids", [(1200000000000000001, 1200000000000000002), (1234567890123450, 1234567890123460)])
def test_ids_that_a_sheet_has_rounded_are_named(warehouse, ids):
    with pytest.raises(InputError, match="rounded by a spreadsheet"):
        warehouse.load(workbook("d.xlsx", S=[("order id", "item", "sales"), *((one, "tea", 1) for one in ids)]))


def test_long_ids_that_a_sheet_has_kept_are_read(warehouse):
    warehouse.load(workbook("d.xlsx", S=[("order id", "item", "sales"), (1234567890123457, "tea", 1)]))
    warehouse.load(workbook("d.xlsx", S=[("order id", "item", "sales"), (1234567890123450, "tea", 1)]), append=True)
    assert [line[0] for line in stored_lines(warehouse, "d")] == ["1234567890123450", "1234567890123457"]


@pytest.mark.parametrize(("column", "result", "total"), [("C", 0, None), ("C", 6, 6), ("D", 0, 1)])
def test_formulas_that_were_never_calculated(warehouse, column, result, total):
    with xlsxwriter.Workbook("d.xlsx") as book:
        book.add_worksheet().write_formula("C2", "=1+1")
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["order id", "item", "sales", "note"])
        sheet.write_row("A2", [1, "tea", 1])
        sheet.write_formula(f"{column}2", "=2*3", value=result)
    if total:
        assert warehouse.load("d.xlsx").total_utility == total
    else:
        with pytest.raises(InputError, match=r"'sales'.*never calculated"):
            warehouse.load("d.xlsx")


def test_a_cell_of_two_quoted_parts_is_a_bad_row(warehouse):
    write_text('order,item,sales,note / 1,"a" "b",1,x / 2,"say ""a"" ""b""",2," " / 3,c,4,"x" "y"')
    with pytest.raises(InputError, match=r"1 bad row.*\n.*line 2"):
        warehouse.load("d.csv")
    warehouse.load("d.csv", skip_bad_rows=True)
    assert stored_lines(warehouse, "d") == [("2", 'say "a" "b"', 2), ("3", "c", 4)]


def parquet(path, **more):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"tid": [path], "item": ["tea"], "utility": [1], **more}), path)
    return path


@pytest.mark.parametrize("name", ["file_index", "file_row_number", "filename"])
def test_a_parquet_column_that_duckdb_has_too(warehouse, name):
    parquet("lake/shop=East/0.parquet", **{name: [7]})
    parquet("lake/shop=West/0.parquet", **{name: [0]})
    warehouse.load("lake", "d", group=["shop", name])
    assert [one.group_key for one in warehouse.mine("d", per_group=True).patterns()] == ["East / 7", "West / 0"]


@pytest.mark.parametrize("zone", ["+0530", "+05:30", "Asia/Kolkata"])
def test_a_zone_in_any_spelling(warehouse, zone):
    sold = pa.array([datetime(2025, 1, 1, 20, tzinfo=UTC)], pa.timestamp("us", "UTC")).cast(pa.timestamp("us", zone))
    table = pa.table({"tid": [1], "item": [1], "utility": [1], "sold_at": sold})
    pq.write_table(table, "d.parquet")
    for source in (table, "d.parquet"):
        assert warehouse.load(source, "d", replace=True).last_time == datetime(2025, 1, 2, 1, 30)


def zipped(*names):
    with zipfile.ZipFile("d.csv.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, "order,item,sales\n1,tea,4\n")
    return "d.csv.zip"


def test_a_zip_of_one_table_is_read(warehouse):
    warehouse.load(zipped("export/", "./export/license_sales.csv", "__MACOSX/export/._orders.csv", "README.txt"))
    assert stored_lines(warehouse, "d") == [("1", "tea", 4)]


def test_a_zip_of_several_tables_names_them(warehouse):
    with pytest.raises(InputError, match=r"holds 'a\.csv', 'b\.csv'"):
        warehouse.load(zipped("a.csv", "b.csv"))
