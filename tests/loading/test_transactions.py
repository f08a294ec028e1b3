"""What one transaction and one item are."""

import datetime
from itertools import product
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import SHARED, cli, cli_json, need, offers, stored_lines, write_csv, write_text
from skybasket import InputError

START = datetime.datetime(2024, 1, 28)
TIMES = {
    "iso": lambda t: f"{t:%Y-%m-%d %H:%M:%S}",
    "iso day": lambda t: f"{t:%Y-%m-%d}",
    "zoned": lambda t: f"{t:%Y-%m-%dT%H:%M:%S}-05:00",
    "american": lambda t: f"{t.month}/{t.day}/{t.year} {t:%I:%M %p}",
    "european day": lambda t: f"{t:%d.%m.%Y}",
    "named month": lambda t: f"{t:%d-%b-%y}",
    "compact": lambda t: f"{t:%Y%m%d}",
    "unix": lambda t: int(t.replace(tzinfo=datetime.UTC).timestamp()),
    "serial": lambda t: round((t - datetime.datetime(1899, 12, 30)) / datetime.timedelta(1), 6),
}


def till(number, form="iso", days=8):
    """Twelve orders a day at each of two stores, with lines a minute apart."""
    times = product(range(days), (1, 2), range(12), (0, 1))
    return [
        (TIMES[form](START + datetime.timedelta(day, hours=9 + n, minutes=line)), store, number(day, store, n), line, 1)
        for day, store, n, line in times
    ]


def write_till(rows):
    return write_csv("d.csv", rows, ("Date", "Store No", "Receipt", "item", "profit"))


def test_numbers_that_restart_each_day(warehouse):
    write_text("date,transaction id,item,profit / 2024-01-01,1,tea,2 / 2024-01-02,1,jam,3")
    [(apart, _), (together, _)] = offers(warehouse, "d.csv")
    assert [p.utility for p in warehouse.mine("d.csv", **apart).patterns()] == [3, 2]
    assert [p.utility for p in warehouse.mine("d.csv", **together).patterns()] == [5, 3, 2]


@pytest.mark.parametrize("form", TIMES)
@pytest.mark.parametrize("days", [2, 8])
def test_the_offered_key_gives_the_real_orders(warehouse, form, days):
    [(key, comment), _] = offers(warehouse, write_till(till(lambda day, store, order: order, form, days)))
    summary = warehouse.load("d.csv", **key)
    assert (summary.transactions, summary.notes) == (24 * days, [])
    assert comment.endswith(f"{24 * days} transactions")


def test_numbers_that_restart_in_each_store(warehouse):
    key = offers(warehouse, write_till(till(lambda day, store, order: 12 * day + order + 30 * store)))[0][0]
    assert key == {"transaction": ["Store No", "Receipt"]}


@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl", "parquet", "frame"])
def test_a_day_is_known_by_its_values(warehouse, form):
    days = pd.to_datetime(["2024-01-01", "2024-01-05"])
    frame = pd.DataFrame({"Shipped": days, "Datum": days, "receipt": [1, 1], "item": ["a", "b"], "profit": [2, 3]})
    frame.to_csv("d.csv"), frame.to_excel("d.xlsx"), frame.to_parquet("d.parquet")
    frame.to_json("d.jsonl", orient="records", lines=True, date_format="iso")
    source = frame if form == "frame" else f"d.{form}"
    key = offers(warehouse, source)[0][0]
    assert (key["transaction"][0].startswith("Datum"), warehouse.load(source, "d", **key).transactions) == (True, 2)
    assert warehouse.load(frame.drop(columns="Datum"), "e").transactions == 1


def test_lines_without_an_order_are_not_one_basket(warehouse):
    offer = offers(warehouse, write_text("order,sku,profit / 1,A,1 / N/A,B,2 / N/A,C,4"))[0][0]
    assert warehouse.load("d.csv", **offer).total_utility == 1


@pytest.mark.parametrize("numbers", ["1212", "1234"])
def test_a_line_number_is_not_taken_for_the_item(warehouse, numbers):
    rows = zip("1122", numbers, ["tea", "jam", "oil" if numbers == "1212" else "tea", "jam"], "1111", strict=True)
    offer = offers(warehouse, write_csv("d.csv", rows, ("Order Number", "Item #", "Item Name", "profit")))[0][0]
    assert offer == {"item": "Item Name"}


def test_a_total_that_ends_each_receipt_is_not_counted(warehouse):
    write_text("receipt,item / 1,A / 1,B / 1,TOTAL: / 2,A / 2,TOTAL:")
    assert warehouse.load("d.csv", count=True, skip_bad_rows=True).items == 2
    assert (
        warehouse.load(write_text("receipt,item / 1,Total / 1,B / 2,A / 2,Total"), count=True, replace=True).items == 3
    )


def test_customers_show_a_restart_where_nothing_else_does(warehouse):
    key = offers(warehouse, write_text("order,customer id,item,profit / 1,ann,a,1 / 1,bo,b,1"))[0][0]
    assert key == {"transaction": ["customer id", "order"]}
    write_text("date,order,customer,item,profit / 2024-01-01,1,ann,a,1 / 2024-01-01,1,bo,b,1")
    assert "--transaction 'customer'" in str(warehouse.load("d.csv", transaction=["date", "order"]))


@pytest.mark.parametrize("form", TIMES)
def test_orders_over_midnight_and_later_returns_ask_nothing(warehouse, form):
    rows = till(lambda *parts: "-".join(map(str, parts)), form)
    for day in range(1, 8):
        for minutes, item in ((-2, "a"), (3, "b")):
            rows.append((TIMES[form](START + datetime.timedelta(day, minutes=minutes)), 1, f"late{day}", item, 1))
        rows.append((TIMES[form](START + datetime.timedelta(20)), 2, f"{day}-1-0", "a", -1))
    summary = warehouse.load(write_till(rows))
    assert (summary.transactions, summary.notes) == (199, [])


def test_a_restart_is_seen_in_a_sample_of_typed_lines(warehouse):
    days = [START + datetime.timedelta(n // 20, hours=10) for n in range(100_000)]
    columns = {"sold_at": days, "tid": [n % 20 // 2 for n in range(100_000)], "item": [n % 2 for n in range(100_000)]}
    pq.write_table(pa.table(columns), "d.parquet")
    assert (
        warehouse.load("d.parquet", count=True, **offers(warehouse, "d.parquet", count=True)[0][0]).transactions
        == 50_000
    )


def test_numbers_that_restart_in_each_file(warehouse):
    for folder, item in (("east", "tea"), ("west", "jam")):
        Path(folder).mkdir()
        write_text(f"order id,item,profit / 1,{item},2", f"{folder}/may.csv")
    files = ["east/may.csv", "west/may.csv"]
    warehouse.load(files, "d", **offers(warehouse, files)[0][0])
    assert stored_lines(warehouse, "d") == [("east/may.csv / 1", "tea", 2), ("west/may.csv / 1", "jam", 2)]


def test_files_that_overlap_do_not_double_an_order(warehouse):
    files = [write_csv("a.csv", [(1, "a", 1), (2, "b", 5)]), write_csv("b.csv", [(2, "b", 5), (3, "a", 1)])]
    assert warehouse.load(files, "d", **offers(warehouse, files)[-1][0]).total_utility == 7


def test_a_key_of_several_columns():
    write_text("store,receipt,item,profit / a,1,tea,1 / b,1,tea,1 / a,1.0,jam,1")
    Path("d.csv").write_text(Path("d.csv").read_text() + "x / y,z,tea,1\nx,y / z,tea,1\n")
    assert cli_json("load", "d.csv", "--transaction", "store", "--transaction", "receipt")["transactions"] == 4
    assert "--transaction store --transaction receipt" in cli("load", "d.csv", "--append", code=2).stderr


def test_mining_several_files_makes_one_dataset():
    files = [write_csv("a.csv", [(1, "tea", 2)]), write_csv("b.csv", [(2, "tea", 3)])]
    assert [cli_json("mine", *files)["dataset_version"] for _ in range(2)] == [1, 1]
    assert [(d["dataset"], d["total_utility"]) for d in cli_json("datasets")] == [("a+b", 5)]
    assert cli_json("mine", *files, "--name", "both")["dataset"] == "both"


@pytest.mark.parametrize("header", ["order_id,sku,profit", "sku,order_id,profit"])
@pytest.mark.parametrize("first", [0, 1])
def test_an_id_reads_the_same_in_every_batch(warehouse, header, first):
    batches = [f"{header} / 1.0,A,5 / 2.0,B,3", f"{header} / 2.0,B,3 / C3,D,-1"]
    warehouse.load(write_text(batches[first]))
    summary = warehouse.load(write_text(batches[1 - first]), append=True)
    assert (summary.transactions, summary.items, summary.total_utility) == (3, 3, 7)


@pytest.mark.parametrize(("first", "later"), [("7.0", "7"), ("7", "7.0")])
def test_a_later_file_takes_an_earlier_ones_spelling(warehouse, first, later):
    items = [("A", first), ("B",), ("C", later)]
    warehouse.load([write_csv(f"{n}.csv", [(n, item, 1) for item in own]) for n, own in enumerate(items)], "d")
    assert {item for _, item, _ in stored_lines(warehouse, "d")} == {"A", "B", "C", first}


@pytest.mark.parametrize("cell", ["1.23457E+11", "\"['tea', 'jam']\""])
def test_damaged_ids_are_not_taken_in_silence(warehouse, cell):
    assert offers(warehouse, write_text(f"order,sku,profit / 1,{cell},1"))[0][0] == {"item": "sku"}


def test_ids_of_over_38_digits_stay_apart(warehouse):
    table = pa.table({"tid": pa.array([10**50, 10**50 + 1], pa.decimal256(76, 10)), "item": [1, 2]})
    table = table.append_column("utility", pa.array([0, 1234], pa.decimal256(76, 38)))
    pq.write_table(table, "d.parquet")
    for source in (table, "d.parquet"):
        warehouse.load(source, "d", replace=True)
        assert stored_lines(warehouse, "d") == [(str(10**50), "1", 0), (str(10**50 + 1), "2", 1234)]


TOTALS = {
    "order_id,sku,profit / 1,A,5 / 1,B,3 / 1,Total,8 / 2,A,4 / 2,Total,4": (2, 12),
    "order_id,sku,profit / 1,A,5 / 1,B,3 / 1,SUBTOTAL:,8 / 1,Tax,1 / 1,Order total,9": (2, 9),
    "order_id,sku,profit / 1,A,5 / 2,B,3 / 2,Grand Total,8": (1, 8),
    "order_id,sku,profit / 1,A,5 / 1,B,3 / 1,Total for order 1,8": (1, 8),
    "order_id,sku,qty,price / 1,A,2,5 / 1,B,1,3 / 1,Total,3,13": (1, 13),
    "order_id,sku,description,profit / 1,A,Tea,5 / 1,B,Jam,3 / 1,999,Total,8": (1, 8),
}


@pytest.mark.parametrize("text", TOTALS)
def test_rows_of_totals_are_bad_rows(warehouse, text):
    with pytest.raises(InputError, match="is a sum of other lines"):
        warehouse.load(write_text(text))
    summary = warehouse.load("d.csv", skip_bad_rows=True)
    assert (summary.rows_rejected, summary.total_utility) == TOTALS[text]
    with pytest.raises(InputError, match="is a sum of other lines"):
        warehouse.load("d.csv", replace=True, where="sku <> 'B'")


def test_a_product_called_total_stays(warehouse):
    text = "order_id,sku,profit / 1,A,5 / 1,Total,4 / 2,A,4 / 2,Total,4 / 3,Total,4"
    assert warehouse.load(write_text(text)).total_utility == 21


def labels(warehouse):
    return {row["item"]: row["label"] for row in warehouse.sql("FROM mining.item_twu")}


def test_remarks_are_not_labels(warehouse):
    write_text("order_id,sku,profit,description / 1,A,5,gift wrap / 1,B,3,gift wrap / 2,A,4,call first")
    assert "--label 'description'" in str(warehouse.load("d.csv"))
    warehouse.load(write_text("order_id,sku,profit,description / 3,B,1,leave next door", "e.csv"), "d", append=True)
    assert labels(warehouse) == {"A": None, "B": None}
    warehouse.load("d.csv", replace=True, label="description")
    assert labels(warehouse) == {"A": "call first", "B": "gift wrap"}


def test_a_rare_remark_is_no_label_either(warehouse):
    rows = [(n, "A", 1, "gift wrap" * (n == 7)) for n in range(30)]
    warehouse.load(write_csv("d.csv", rows, ("tid", "item", "profit", "description")))
    assert labels(warehouse) == {"A": None}


def test_a_category_is_not_named_after_one_of_its_products(warehouse):
    need((SHARED / "data").exists(), "the public data")
    assert warehouse.mine(SHARED / "data/superstore.csv.gz", item="Sub-Category").patterns(1)[0].labels == ["Copiers"]


@pytest.mark.parametrize(
    "text",
    [
        "order id,item name,profit / 1,tea,2 / 2,jam,3",
        "order id,item,profit / 1,tea,2 / order id,item,profit / 2,jam,3",
        "order id,item,profit / 1,tea,2 /  / \ufeffOrder ID,Item,Profit / 2,jam,3",
    ],
)
def test_names_as_items_and_repeated_headers(warehouse, text):
    warehouse.load(write_text(text))
    assert stored_lines(warehouse, "d") == [("1", "tea", 2), ("2", "jam", 3)]


def test_a_later_header_in_another_order_is_refused(warehouse):
    with pytest.raises(InputError, match="another order"):
        warehouse.load(write_text("order id,item,profit / 1,7,2 / item,order id,profit / 7,2,3"), skip_bad_rows=True)


def test_pamis_names_may_have_spaces(warehouse):
    warehouse.load(write_text("green tea\tjam:5:2\t3 / green tea:4:4", "d.txt"))
    assert stored_lines(warehouse, "d") == [("1", "green tea", 2), ("1", "jam", 3), ("2", "green tea", 4)]
