"""Order files as people save them: the same lines give the same dataset, or a message that says why not."""

import gzip
import json
import re
from decimal import Decimal as D
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from helpers import cli, query, stored_lines, workbook, write_csv
from skybasket import InputError

HEADER = ("Order ID", "SKU", "Quantity", "Unit Price")
ROWS = [
    ("1", "007", 2, "1234.5"),
    ("1", "1E5", 1, "0.25"),
    ("2", "#9", 3, "-12.5"),
    ("2", "NA", 1, "4"),
    ("3", "café, £", 1, "7"),
]
LINES = sorted((order, item, count * D(price)) for order, item, count, price in ROWS)
CLEAN = "Order ID,SKU,Quantity,Unit Price\n" + '1,007,2,1234.5\n1,1E5,1,0.25\n2,#9,3,-12.5\n2,NA,1,4\n3,"café, £",1,7\n'
SIMPLE = "order id,item,utility\n"


def load(warehouse, content, name="d.csv", **options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    warehouse.load(name, "d", replace=True, **options)
    return stored_lines(warehouse, "d")


FORMS = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "titles": 'Sales, by item\n"Exported 10:30:00"\n\n' + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n2,NA", "\n\n,,,\n  \n2,NA") + "\n\n",
    "padding": CLEAN.replace("1,007,2,", " 1 , 007\t,\xa02 , ").replace(',"caf', ', "caf'),
    "padded quotes": CLEAN.replace("2,NA", '2, "NA" '),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiter in rows only": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "trailing delimiter in the header only": CLEAN.replace("\n", ",\n", 1),
    "ids saved from floats": re.sub(r"(?m)^(\d),", r"\1.0,", CLEAN),
    "header spelling": CLEAN.replace("Order ID,SKU,Quantity,Unit Price", " ORDER_ID ,Stock Code,QTY,unitprice"),
    "currency": CLEAN.replace("1234.5", '"$1,234.50"').replace("-12.5", "($12.50)").replace("0.25", "$.25"),
    "minus signs": CLEAN.replace("-12.5", "12.50-").replace("0.25", "2.5E-1").replace(",4\n", ",+4\n"),
    "json lines": "\n".join(
        json.dumps(dict(zip(HEADER, (float(o), i, q, float(p)), strict=True))) for o, i, q, p in ROWS
    ),
    "json array": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.quick
def test_forms(warehouse, form):
    assert load(warehouse, FORMS[form], "d.txt") == LINES


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("large", ["1.234,50 €", "1 234,5", "1234,5"])
def test_delimiters_and_decimal_commas(warehouse, delimiter, large):
    rows = [(*row[:3], large if row[3] == "1234.5" else row[3].replace(".", ",")) for row in ROWS]
    warehouse.load(write_csv("d.csv", rows, HEADER, delimiter=delimiter))
    assert stored_lines(warehouse, "d") == LINES


@pytest.mark.quick
def test_workbook(warehouse):
    rows = [["Orders"], [], HEADER, *((float(o), i, q, float(p)) for o, i, q, p in ROWS)]
    warehouse.load(workbook("d.xlsx", Notes=[["hello"]], May=rows))
    assert stored_lines(warehouse, "d") == LINES
    with pytest.raises(InputError, match=r"May, June.*`sheet`"):
        warehouse.load(workbook("two.xlsx", May=rows[:4], June=rows))
    warehouse.load("two.xlsx", sheet="june")
    assert stored_lines(warehouse, "two") == LINES


def test_several_files_in_different_forms(warehouse):
    write_csv(
        "a.csv",
        [(i, p.replace(".", ","), q, o) for o, i, q, p in ROWS[:3]],
        ("sku", "price", "qty", "order id"),
        delimiter=";",
    )
    pq.write_table(pa.table([[2.0, 3.0], ["NA", "café, £"], [1, 1], [4.0, 7.0]], list(HEADER)), "b.parquet")
    warehouse.load(["a.csv", "b.parquet"], "d")
    assert stored_lines(warehouse, "d") == LINES


def test_parquet_folder_never_overwrites_a_column(warehouse):
    for order, (folder, year) in enumerate((("year=2020/shop=a b", 1999), ("year=2021/shop=c", 1998))):
        Path("s[1]", folder).mkdir(parents=True)
        pq.write_table(
            pa.table({"tid": [order], "item": ["x"], "utility": [1], "year": [year]}),
            f"s[1]/{folder}/part.parquet",
        )
    Path("s[1]/_SUCCESS").touch()
    warehouse.load("s[1]", "d", group=["year", "shop"])
    assert [p.group_key for p in warehouse.mine("d", per_group=True).patterns()] == ["1998 / c", "1999 / a b"]


def test_standard_input():
    cli("load", "-", "--name", "d", input=CLEAN)
    assert sorted(query("warehouse.duckdb", "SELECT transaction, item, utility FROM mining.lines")) == LINES


def test_nothing_is_guessed_from_a_sample(warehouse):
    text = SIMPLE + "".join(f"{n},{n % 7},3\n" for n in range(1, 40_000)) + "0,00123,2.6\n0,é,1\n"
    assert load(warehouse, text.encode("cp1252"))[:2] == [("0", "00123", D("2.6")), ("0", "é", 1)]


def test_a_name_is_not_a_glob(warehouse):
    Path("s1.csv").write_text(SIMPLE + "1,wrong,1\n")
    assert load(warehouse, CLEAN, "s[1] 'x'.csv") == load(warehouse, CLEAN, "s[1].csv") == LINES


def test_other_encodings(warehouse):
    assert load(warehouse, (SIMPLE + "1,Łódź,1\n").encode("cp1250"), encoding="cp1250") == [("1", "Łódź", 1)]
    with pytest.raises(InputError, match="`encoding`"):
        load(warehouse, CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    ("quantity", "price", "utility"),
    [("1", "0.0000005", "0.000001"), ("-1", "0.0000005", "-0.000001"), ("1000000", "0.0000004", "0.4"),
     ("3", "0.30000000000000004", "0.9"), ("0.3333333333333333", "2.5499999999999998", "0.85"),
     ("3000000000", "1000000000", "3000000000000000000")],
)  # fmt: skip
def test_rounding_happens_once_on_the_product(warehouse, quantity, price, utility):
    assert load(warehouse, f"tid,item,qty,price\n1,a,{quantity},{price}\n") == [("1", "a", D(utility))]


@pytest.mark.parametrize("text", [SIMPLE + '1,a,"1,234"\n2,a,5\n', "tid;item;utility\n1;a;1.234\n2;a;5\n"])
def test_ambiguous_numbers_are_named(warehouse, text):
    with pytest.raises(InputError, match=r"line 2.*decimal="):
        load(warehouse, text, skip_bad_rows=True)
    assert {load(warehouse, text, decimal=mark)[0][2] for mark in ("point", "comma")} == {1234, D("1.234")}


def test_other_values_settle_a_decimal_mark(warehouse):
    assert load(warehouse, "tid;item;qty;price\n1;a;1.200;0,5\n") == [("1", "a", 600)]
    assert load(warehouse, SIMPLE + "1,a,1.234\n") == [("1", "a", D("1.234"))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tid,item,profit,margin\n1,a,1,2\n", "'profit', 'margin'. Choose one with `utility`"),
        ("tid,item,qty,price,profit\n1,a,1,2,3\n", 'utility="profit" or with price='),
        ("tid,item,item,profit\n1,a,b,2\n", "Rename"),
        ("tid,thing,profit\n1,a,2\n", "`item`.*'thing'"),
        (SIMPLE + "1,a,$5\n2,a,€5\n", "currencies"),
        (SIMPLE + "1,a,1\nSubtotal,2,1\n2,a,1\n-,Total,2\n", "2 bad rows"),
        ("tid;item;utility\n1;a;1,5\n2;a;2,5\n3;a;1.234\n4;a;2.75\n", "'1.234' on line 4"),
        ('{"tid": 1, "item": ["a", "b"], "utility": 1}', "a row of its own"),
        (SIMPLE, "no rows"),
        ("", "empty"),
        (b"\x00\x01\x02" * 50, "not text"),
        (b"PK\x03\x04 broken", "workbook"),
        (b"PAR1 broken", "Parquet"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:40], "gzip"),
        (SIMPLE + "1,a,3000000000000000000\n2,a,-3000000000000000000\n", "limit"),
        (SIMPLE + "1,a," + "9" * 60, "not a number|limit"),
        pytest.param(SIMPLE + "x" * 5_000_000, "4 MB", id="long line"),
        pytest.param(SIMPLE + "".join(f"1,{i},1\n" for i in range(100_001)), "100,000", id="long transaction"),
    ],
)
def test_refusals(warehouse, text, message):
    load(warehouse, CLEAN)
    with pytest.raises(InputError, match=message):
        load(warehouse, text)
    assert stored_lines(warehouse, "d") == LINES


BAD = {
    ",a,1": "line 4, column 'order id': '' has no id",
    "9,a,": "line 4, column 'utility': '' has no value",
    "9,a,NaN": "'NaN' is not a number",
    "9,a,12%": "'12%' is not a number",
    '9,a,"1,2,3"': "is not a number",
    "9,a": "line 4: '9,a' has 2 cells",
    "9,a,1,5": "has 4 cells",
    "Total,,3": "column 'item'",
    "Total,all,3": "is a footer",
    '9,"a,1': "quote",
}


@pytest.mark.parametrize("row", BAD)
@pytest.mark.quick
def test_bad_rows(warehouse, row):
    text = f'{SIMPLE}1,"two\nlines",1\n{row}\n'
    with pytest.raises(InputError, match="1 bad row") as error:
        load(warehouse, text)
    assert BAD[row] in str(error.value)
    assert load(warehouse, text, skip_bad_rows=True) == [("1", "two\nlines", 1)]
    assert [reject["line"] for reject in warehouse.sql("FROM mining.rejects")] == [4]


@pytest.mark.parametrize("later", ['2,b,6,"red"', "2,b,6,plain", '2,b,6,12"'])
def test_a_stray_quote_swallows_no_rows(warehouse, later):
    text = f'tid,item,utility,note\n1,a,5,"rush\n{later}\n3,c,7,x\n'
    with pytest.raises(InputError, match=r"line 2: .* never closed"):
        load(warehouse, text)
    assert load(warehouse, text, skip_bad_rows=True) == [("2", "b", 6), ("3", "c", 7)]


def test_cells_of_several_lines(warehouse):
    text = 'tid,item,utility,address\n1,a,5,"Ann\r\n1 High St, Flat 2, Leeds, UK"\n2,b,6,"x\ry"\n'
    assert load(warehouse, text) == [("1", "a", 5), ("2", "b", 6)]


def test_a_dash_after_the_decimal_mark_is_no_minus(warehouse):
    assert load(warehouse, "tid;item;Profit (€)\n1;a;5,-\n1;b;€ 1.200,–\n") == [("1", "a", 5), ("1", "b", 1200)]


def test_a_row_on_which_an_expression_fails_is_a_bad_row(warehouse):
    text = "tid,item,utility,day\n1,a,5,2025-03-01\n2,a,5,n/a\n"
    for options in ({"where": "month(day::DATE) = 3"}, {"group": "month(day::DATE)"}):
        with pytest.raises(InputError, match="line 3: 'n/a' causes an error in `"):
            load(warehouse, text, **options)
        assert load(warehouse, text, skip_bad_rows=True, **options) == [("1", "a", 5)]


def test_bad_rows_are_placed_right_in_a_large_file(warehouse):
    rows = [f"{n},{'x' * 40},1\n" if n % 50_000 else "ragged\n" for n in range(2, 250_001)]
    load(warehouse, SIMPLE + "".join(rows) + "1,a,oops\n", skip_bad_rows=True)
    assert [r["line"] for r in warehouse.sql("FROM mining.rejects ORDER BY line")] == [
        *range(50_000, 250_001, 50_000),
        250_001,
    ]


def test_rows_that_where_removes_have_no_say_in_the_decimal_mark(warehouse):
    text = "tid;item;utility;country\n1;a;1,234;US\n2;b;2,50;DE\n3;b;3,50;DE\n"
    for where in ("country = 'US'", "country = 'US' AND utility > 0"):
        with pytest.raises(InputError, match="ambiguous"):
            load(warehouse, text, where=where)
        assert load(warehouse, text + "4;c;0.5;US\n", where=where) == [("1", "a", 1234), ("4", "c", D("0.5"))]
    assert load(warehouse, text + "4;c;0.5;US\n", where="country = 'DE'") == [("2", "b", 2.5), ("3", "b", 3.5)]


def test_dates_are_not_ordered_as_text(warehouse):
    text = "tid,item,utility,Order Date\n1,a,1,3/1/2010\n2,b,2,1/2/2011\n"
    examples = {
        "{} >= '2011-01-01'": "1/2/2011",
        "'1/1/2011' <= {}": "1/1/2011",
        "{} between '2011-01-01' and '2012-01-01'": "1/2/2011",
    }
    for where, example in examples.items():
        with pytest.raises(InputError, match=rf"dates such as '{example}'.*strptime"):
            load(warehouse, text, where=where.format('"Order Date"'))
    assert load(warehouse, text, where="strptime(\"Order Date\", '%d/%m/%Y') >= '2011-01-01'") == [("2", "b", 2)]
    iso = text.replace("3/1/2010", "2010-01-03").replace("1/2/2011", "2011-02-01")
    assert load(warehouse, iso, where="\"Order Date\" >= '2011-01-01'") == [("2", "b", 2)]


def test_where_sees_numbers_and_spares_the_rows_it_removes(warehouse):
    text = "tid,item,qty,Unit Price,country\n1,a,10,2,UK\n2,a,9,2,UK\n3,a,many,2,FR\n4,,1,1,FR\nTotal,5\n"
    assert load(warehouse, text, where="qty > 9 AND unit_price > 0 AND country = 'UK' AND tid <> 'Total'") == [
        ("1", "a", 20)
    ]
    for where in ("qty > 9 AND item = 'a'", "qty IS NOT NULL AND item = 'a'"):
        with pytest.raises(InputError, match="'many' is not a number"):
            load(warehouse, text, where=where)
    for where in ("nope > 1", "qty", "true; DROP TABLE x", "country::INTEGER > 1"):
        with pytest.raises(InputError):
            load(warehouse, text, where=where)


def test_summary_and_labels(warehouse):
    rows = [
        (1, "ab", 2, "rare"),
        (1, "ab", 3, "usual"),
        (2, "ab", -1, "usual"),
        (2, "AB", 4, ""),
        (3, "c", 1, ""),
    ]
    summary = warehouse.load(write_csv("d.csv", rows, ("tid", "item", "utility", "Description")))
    assert (summary.transactions, summary.items, summary.lines, summary.total_utility) == (3, 3, 4, 9)
    assert (summary.lines_merged, summary.negative_lines, summary.case_variants) == (1, 1, 1)
    assert {p.items[0]: p.labels[0] for p in warehouse.mine("d", max_length=1).patterns()} == {
        "ab": "usual",
        "AB": "AB",
        "c": "c",
    }
    warehouse.load("d.csv", replace=True, merge_case=True)
    assert stored_lines(warehouse, "d") == [("1", "ab", 5), ("2", "ab", 3), ("3", "c", 1)]


@pytest.mark.quick
def test_profit_tables(warehouse, connection):
    text = "tid,sku,qty\n1,007,2\n1,456,3\n"
    expected = [("1", "007", 3), ("1", "456", 6)]
    Path("p.csv").write_bytes("Price list\nSKU;Unit profit\n007;1,50 €\n456;2\n456;2,0\n".encode("cp1252"))
    assert load(warehouse, text, profits="p.csv") == expected
    assert load(warehouse, text, profits=workbook("p.xlsx", S=[("item", "margin"), ("007", 1.5), (456, 2)])) == expected
    connection.execute("CREATE TABLE prices AS FROM (VALUES ('007', 1.5), ('456', 2)) t(sku, profit)")
    assert load(warehouse, text, profits="prices") == expected
    with pytest.raises(InputError, match="'456' has no profit"):
        load(warehouse, text, profits=write_csv("p.csv", [("007", 1), ("7", 1)], ("item", "profit")))
    with pytest.raises(InputError, match="`profit_column`"):
        load(warehouse, text, profits=write_csv("p.csv", [("007", 1), ("456", 1)], ("item", "cost")))
    with pytest.raises(InputError, match="two different profits"):
        load(
            warehouse,
            text,
            profits=write_csv("p.csv", [("007", 1), ("456", 1), ("456", 2)], ("item", "profit")),
        )


@pytest.mark.quick
def test_groups(warehouse):
    text = "tid,item,utility,Ship Day\n1,a,1,2025-01-03\n1,b,1,2025-01-04\n2,a,5,2025-02-01\n3,a,7,\n"
    load(warehouse, text, group="strftime(ship_day::DATE, '%Y-%m') AS month")
    best = warehouse.mine("d", top_k=1, per_group=True).patterns()
    assert [(p.group_key, p.utility) for p in best] == [("2025-01", 2), ("2025-02", 5), ("(none)", 7)]
    with pytest.raises(InputError, match="'1' is in two groups"):
        load(warehouse, text, group="Ship Day")
