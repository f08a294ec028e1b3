"""Times and customers."""

import os
from datetime import date, datetime, timedelta, timezone

import pandas as pd
import pytest
import xlsxwriter

from helpers import cli, query, write_csv, write_text
from skybasket import InputError

MOMENT, DAY = datetime(2024, 1, 31, 23, 5), datetime(2024, 1, 31)


def dated(*texts, name="d.csv", column="Order Date", first=1):
    rows = [(number, "tea", 1, text) for number, text in enumerate(texts, first)]
    return write_csv(name, rows, ("order id", "item", "profit", column))


def kept(warehouse, column="time"):
    return [row[column] for row in warehouse.sql("FROM mining.transactions WHERE dataset = 'd' ORDER BY transaction")]


SPELLINGS = {
    MOMENT: [
        "2024-01-31 23:05:00", "2024-01-31T23:05", "2024-01-31T23:05:00.000Z", "2024-01-31 23:05:00 -0500",
        "2024-01-31T23:05:00+09:00", "2024-01-31 23:05+02", "2024-01-31 23:05:00 UTC", "2024/1/31 11:05 PM",
        "1/31/2024 23:05", "1/31/24 11:05:00 pm", "31/01/2024, 23:05", "31.01.2024 23:05 Uhr", "31.1.2024 23.05",
        "31-JAN-24 11.05.00.000000 PM", "31JAN2024:23:05:00", "Jan 31, 2024 at 11:05\u202fp.m. PST",
        "Wed, 31 Jan 2024 23:05:00 +0100", "Wed Jan 31 23:05:00 CET 2024", "20240131230500", "20240131T230500Z",
        "Wed Jan 31 2024 23:05:00 GMT+0100 (Central European Standard Time)", "1706742300", "1706742300000",
        "45322.961805556", "Jan 31 2024 11:05PM",
    ],
    DAY: [
        "2024-01-31", "2024.01.31", "20240131", "31/01/2024", "01-31-2024", "31.01.24", "31-Jan-24", "31 January 2024",
        "January 31st, 2024", "Wednesday, January 31, 2024", "31. Januar 2024", "31 de enero de 2024", "2024年1月31日",
        "45322", " 2024-01-31\xa0", "1/31/2024 12:00:00 AM",
    ],
}  # fmt: skip


@pytest.mark.quick
def test_spellings(warehouse):
    """Each is a file of its own, since one column has one order of day and month."""
    pairs = [(text, moment) for moment, texts in SPELLINGS.items() for text in texts]
    warehouse.load(
        [dated(text, name=f"{at}.csv", first=100 + at) for at, (text, _) in enumerate(pairs)], "d", time="Order Date"
    )
    assert list(zip([text for text, _ in pairs], kept(warehouse), strict=True)) == pairs


def test_the_whole_column_decides_day_and_month(warehouse):
    for last, month in (("13/02/2024", 2), ("02/13/2024", 1)):
        warehouse.load(dated(*["01/02/2024"] * 30_000, last), replace=True)
        assert kept(warehouse)[0].month == month
    warehouse.load([dated("01/02/2024", name="a.csv"), dated("13/02/2024", name="b.csv", first=2)], "d", replace=True)
    assert kept(warehouse)[0].month == 2
    warehouse.load(dated("03/04/2024", first=3), append=True)
    assert kept(warehouse)[2] == datetime(2024, 4, 3)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["01/02/2024", "03/04/2024"], 'ambiguous.*time_format="day-first".*"month-first"'),
        (["13/02/2024", "02/13/2024"], "day first in '13/02/2024', but not in '02/13/2024'"),
        (["2024-01-31", "2024-01-30", "soon"], "'soon'.*skip_bad_rows"),
        (["24/01/01", "24/01/02", "24/01/03"], "ambiguous.*year-first"),
        (["2024-02-30"], "'2024-02-30'"),
        (["1", "2"], "'1'"),
    ],
)
def test_a_time_that_cannot_be_read_stops_only_a_load_that_asked_for_it(warehouse, texts, cause):
    summary = warehouse.load(dated(*texts))
    assert (summary.transactions, summary.last_time) == (len(texts), None)
    assert "No times are kept" in str(summary)
    with pytest.raises(InputError, match=f'by="month" needs times.*{cause}'):
        warehouse.mine("d", by="month")
    with pytest.raises(InputError, match=f"(?s){cause}"):
        warehouse.load("d.csv", time="Order Date", replace=True)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("01/02/2024 10:30", "day-first"), ("02/01/2024 10:30", "MM/DD/YYYY"), ("01/02/2024 10:30", "%d/%m/%Y"),
        ("2024 day 032 at 1030", "%Y day %j at %H%M"), ("01.02.2024 10:30 +0900", "%d.%m.%Y %H:%M %z"),
    ],
)  # fmt: skip
def test_a_format_is_obeyed_and_remembered(warehouse, text, format):
    warehouse.load(dated(text, column="when"), time="when", time_format=format)
    warehouse.load(dated(text, column="when", first=2), append=True)
    assert kept(warehouse) == [datetime(2024, 2, 1, 10, 30)] * 2


@pytest.mark.parametrize("format", ["%Q", "soon"])
def test_a_format_that_is_none(warehouse, format):
    with pytest.raises(InputError, match="time_format"):
        warehouse.load(dated("2024-01-31"), time_format=format)


def test_a_format_with_too_long_a_year(warehouse):
    with pytest.raises(InputError, match="'01/02/24' is not a time as in"):
        warehouse.load(dated("01/02/24"), time_format="%d/%m/%Y")


def test_bad_times_can_be_skipped_and_missing_ones_stay(warehouse):
    file = dated("2024-01-31", "soon", "", "N/A", "9999-12-31")
    summary = warehouse.load(file, time="Order Date", skip_bad_rows=True)
    assert (kept(warehouse), summary.rows_rejected, summary.transactions_without_time) == ([DAY, *[None] * 3], 1, 3)
    assert warehouse.load(file, where="order_id <> '2'", replace=True).last_time == DAY


def test_which_column_is_the_time(warehouse):
    header = "order id,item,profit,Ship Date,Day,Date,Time"
    write_text(f"{header} / 1,a,1,2024-03-01,Wed,1/31/2024,23:06 / 1,b,1,2024-03-01,Wed,1/31/2024,11:05 PM")
    assert (warehouse.load("d.csv").columns["time"], kept(warehouse)) == ("Date", [MOMENT])
    warehouse.load("d.csv", time="Ship_Date::DATE + 1", replace=True)
    assert kept(warehouse) == [datetime(2024, 3, 2)]
    warehouse.load(write_text("1 2:3:1 2:1706742300"), replace=True)
    assert kept(warehouse) == [MOMENT]


@pytest.mark.parametrize("zone", [None, "America/New_York", timezone(-timedelta(hours=3, minutes=30))], ids=str)
def test_typed_times_keep_their_own_wall_clock(warehouse, zone):
    frame = pd.DataFrame(
        {"tid": [1, 2], "item": "tea", "profit": 1, "sold_at": pd.to_datetime([MOMENT, None]).tz_localize(zone)}
    )
    frame.to_parquet("d.parquet")
    for source in (frame, "d.parquet"):
        warehouse.load(source, "d", replace=True)
        assert kept(warehouse) == [MOMENT, None]


def test_a_workbooks_days(warehouse):
    with xlsxwriter.Workbook("d.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate(
            [("tid", "item", "profit", "date"), (1, "a", 1, MOMENT), (2, "a", 1, date(2024, 1, 31))]
        ):
            sheet.write_row(at, 0, row)
    warehouse.load("d.xlsx")
    assert kept(warehouse) == [MOMENT, DAY]


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "America/Los_Angeles"])
def test_no_machines_zone_changes_a_time(zone):
    cli("load", dated("2024-01-31T23:05:00+09:00", "1706742300"), env=os.environ | {"TZ": zone})
    assert query("warehouse.duckdb", "SELECT time FROM mining.lines") == [(MOMENT,)] * 2


@pytest.mark.quick
def test_customers(warehouse):
    lines = "1,a,1,17850.0 / 2,a,1,17850 / 3,a,1, / 3,b,1,007 / 4,a,1,NULL / 5,a,1,B / 5,b,1,A"
    summary = warehouse.load(write_text(f"tid,item,profit,Customer ID / {lines}"), transaction="tid")
    assert (kept(warehouse, "customer"), summary.customers) == (["17850", "17850", "007", None, "A"], 3)
    assert "1 transaction with several customers" in str(summary)
    warehouse.export_dataset("d", "again.csv")
    assert warehouse.load("again.csv").customers == 3


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("tid,item,profit,member / 1,a,1,Yes / 2,a,1,No", {}),
        ("tid,item,profit,customer / 1,a,1,1.23457E+11", {}),
        ("tid,item,profit,customer / 1,a,1,retail", {"group": "customer"}),
        ("tid,item,profit,customer type / 1,a,1,retail", {}),
    ],
)
def test_what_is_no_customer(warehouse, text, options):
    assert warehouse.load(write_text(text), **options).customers == 0


def test_nested_context_stops_no_load(warehouse):
    record = '{"tid": 1, "item": "a", "profit": 1, "customer": {"id": 4}, "date": [2024, 13]}'
    assert warehouse.load(write_text(record, "d.jsonl")).lines == 1
