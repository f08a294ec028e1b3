"""--where and --group see numbers as numbers and dates as dates, whatever the source and the machine."""

import datetime
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from helpers import cli, offers, query, stored_lines, write_text
from skybasket import InputError


def kept(warehouse, source=None, **options):
    warehouse.load(source, "d", replace=True, **options)
    return "".join(item for _, item, _ in stored_lines(warehouse, "d"))


@pytest.mark.parametrize(
    ("columns", "where", "items"),
    [
        ("list,cost / 10,9 / 8,7 / 5,40", "list > cost", "AB"),
        ("list,cost / $10.00,$9.50 / 8,7 / 5,40", "list - cost > 0", "AB"),
        ("StoreNo / 10 / 9 / 100", "StoreNo > '9'", "AC"),
        ("StoreNo / 10 / 9 / 100", "StoreNo BETWEEN '9' AND '10'", "AB"),
        ("StoreNo / 10 / 9 / 100", "trim(StoreNo) >= '10'", "AC"),
        ("shipped,due / 2010/10/1,2010/9/1 / 2010/2/1,2010/11/1 / ,2010/1/1", "shipped > due", "A"),
        ("Day / 2010/10/1 / 2010/5/9 / 2010/6/1", "trim(Day) >= '2010/6/1'", "AC"),
        ("clock / 9:30 / 10:15 / 17:00", "clock < '10:30'", "AB"),
        ("off / 5% / 25% / 100%", "off > '10%'", "BC"),
        ("code / apple / pear / fig", "code > 'b'", "BC"),
        ("StoreNo / 10 / 9 / 100", "StoreNo::VARCHAR > '5'", "B"),
    ],
)
def test_text_is_ordered_as_what_it_holds(warehouse, columns, where, items):
    rows = zip(("tid,item,profit", "1,A,5", "2,B,3", "3,C,1"), columns.split(" / "), strict=True)
    assert kept(warehouse, write_text(" / ".join(map(",".join, rows))), where=where) == items


def test_dates_in_a_local_form_are_offered_their_format(warehouse):
    write_text("tid,item,profit,shipped,due / 1,A,1,13/1/2010,2/1/2010 / 2,B,1,9/1/2010,10/1/2010")
    [(offer, _)] = offers(warehouse, "d.csv", where="shipped > due")
    assert kept(warehouse, "d.csv", **offer) == "A"


def test_partitions_are_ordered_as_numbers_and_may_be_null(warehouse):
    for item, month in {"A": 8, "B": 9, "C": 10, "D": "__HIVE_DEFAULT_PARTITION__"}.items():
        Path(f"lake/month={month}").mkdir(parents=True)
        pq.write_table(pa.table({"tid": [item], "item": [item], "utility": [1]}), f"lake/month={month}/0.parquet")
    assert kept(warehouse, "lake", where="month >= '9'") == "BC"
    assert kept(warehouse, "lake", where="month IS NULL") == "D"


def test_narrow_decimals_do_not_overflow(warehouse):
    sql = "SELECT 1 tid, 'A' item, 1 utility, COLUMNS(*)::DECIMAL(10, 2) FROM (VALUES (500, .1, .2)) t(cost, disc, tax)"
    assert kept(warehouse, query=sql, where="cost*(1-disc)*(1+tax) > 0", skip_bad_rows=True) == "A"
    assert warehouse.load(query=sql, name="e", utility="cost*(1-disc)*(1+tax)").total_utility == 540


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/Los_Angeles"])
def test_a_moments_day_is_the_same_on_every_machine(zone):
    moments = [datetime.datetime(2024, 1, 1, hour, tzinfo=datetime.UTC) for hour in (1, 23)]
    pq.write_table(pa.table({"tid": [1, 2], "item": [1, 1], "utility": [1, 1], "sold": moments}), "d.parquet")
    cli("load", "d.parquet", "--group", "sold::DATE AS day", env=os.environ | {"TZ": zone})
    assert query("warehouse.duckdb", "SELECT DISTINCT group_values->>'day' FROM mining.lines") == [("2024-01-01",)]


def test_a_callers_zone_is_put_back(warehouse, connection):
    connection.execute("SET TimeZone = 'Asia/Tokyo'")
    warehouse.load(write_text("tid,item,profit / 1,A,1"))
    assert connection.sql("SELECT current_setting('TimeZone')").fetchall() == [("Asia/Tokyo",)]


@pytest.mark.parametrize("stray", [None, "Z1048576", "XFD9000"])
def test_errors_and_merged_cells_in_a_sheet(warehouse, stray):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B3", ["order id", "item", "profit", "store", "note"])
        sheet.merge_range("B4:B5", 1)
        sheet.merge_range("E4:E6", "East")
        for cell, values in {"C4": ["A", 5], "C5": ["B", 3], "B6": [2, "C", 1], "B9": [3, "D", 1, "West"]}.items():
            sheet.write_row(cell, values)
        for cell in ("B8", "C8", "D8", "F4"):
            sheet.write_formula(cell, "=#REF!", value="#REF!")
        if stray:
            sheet.write(stray, " ")
    with pytest.raises(InputError, match=r"(?s)1 bad row.*line 8: '#REF!'"):
        warehouse.load("d.xlsx")
    assert kept(warehouse, "d.xlsx", where="store = 'East'", skip_bad_rows=True) == "ABC"
    assert warehouse.datasets()[0]["transactions"] == 2


def test_a_merged_amount_is_not_counted_twice(warehouse):
    with xlsxwriter.Workbook("d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("C2:C3", 8)
        for number, row in enumerate([["order id", "item", "profit"], [1, "A"], [1, "B"]]):
            sheet.write_row(number, 0, row)
    with pytest.raises(InputError, match=r"line 3.*has no value"):
        warehouse.load("d.xlsx")
