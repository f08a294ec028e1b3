"""What a line earns: the right amount, or a question whose offers give what they promise."""

import random
from decimal import Decimal as D
from fractions import Fraction

import pyarrow as pa
import pytest

from helpers import SHARED, cli, cli_json, need, offers, stored_lines, write_csv, write_text
from skybasket import InputError

PRICED = "order id,item,quantity,unit price"
SHOPIFY = "Name,Email,Total,Discount Code,Discount Amount,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku"

# Each file, and the total of each reading that must be offered.
QUESTIONS = {
    "a discount": (f"{PRICED},discount / 1,tea,2,10,0.25", ["15", "19.75", "19.5", "20"]),
    "a percentage": (f"{PRICED},Discount % / 1,tea,2,10,25 / 2,tea,1,10,", ["25", "5", "-20", "30"]),
    "percent signs": (f"{PRICED},Disc. / 1,tea,1,10,25%", ["7.5", "9.75", "10"]),
    "negative discounts": (f"{PRICED},line_discount / 1,tea,1,200,-$150.00", ["50", "200"]),
    "decimal commas": ("order;item;qty;price;rebate / 1;tea;1;10,5;0,5", ["5.25", "10", "10.5"]),
    "a coupon": (f"{PRICED},Coupon Amount / 1,tea,1,10,5", ["5", "9.5", "10"]),
    "dashes for none": (f"{PRICED},Rabatt / 1,tea,1,200,150 / 2,jam,1,5,-", ["55", "205"]),
    "a discount off line totals": (
        "order-id,sku,quantity,item-price,promo-discount / 1,A,1,100,0 / 2,A,3,300,-150", ["250", "1,000", "400"],
    ),
    "a coarse price": (f"{PRICED},line total / 1,nail,1000,0.03,34.90", ["34.9", "30"]),
    "a line total": (f"{PRICED},line total / 1,tea,4,10,35", ["35", "40"]),
    "a total with gaps": (f"{PRICED},Amount / 1,tea,4,10,35 / 1,jam,1,3, / 1,egg,1,2,2", ["40", "45"]),
    "a price that was paid": (f"{PRICED},net price / 1,tea,4,10,9", ["36", "40"]),
    "a growing price": ("order id,item,quantity,item price / 1,tea,1,2.00 / 2,tea,3,6.00 / 3,tea,2,4.00", ["12", "28"]),
    "a unit's profit": ("order id,item,qty,profit / 1,tea,1,2 / 2,tea,3,2 / 3,tea,5,2", ["18", "6"]),
    "a margin": ("order id,item,sales,margin / 1,tea,300,0.05 / 2,jam,20,0.4", ["23", "320", "0.45"]),
    "a margin in percent": ("order id,item,sales,margin / 1,tea,300,5 / 2,jam,20,40", ["23", "320", "45"]),
    "a margin with signs": ("order id,item,revenue,margin / 1,tea,300,5% / 2,jam,20,40%", ["23", "320"]),
    "an order's total": (
        "order id,item,total price / 1,a,9 / 1,b,9 / 2,a,4 / 2,c,4 / 3,b,6 / 3,c,6", ["19", "38"],
    ),
    "savings": (f"{PRICED},savings / 1,tea,2,10,4", ["16", "12", "19.2", "20"]),
    "a reduction": (f"{PRICED},Reduction / 1,tea,1,200,150", ["50", "200"]),
    "per cent off": (f"{PRICED},Off % / 1,tea,1,10,25", ["7.5", "-15", "10"]),
    "an allowance": (f"{PRICED},Allowance / 1,tea,1,200,150", ["50", "200"]),
    "a discounted price": (f"{PRICED},Discount Price / 1,tea,2,10,8", ["16", "20"]),
    "a refund": (f"{PRICED},Refund / 1,tea,2,10,4 / 2,tea,1,10,0", ["26", "30"]),
    "a refund beside revenue": ("order id,item,sales,refunded amount / 1,tea,20,4", ["16", "20"]),
    "units that came back": (f"{PRICED},qty_refunded / 1,tea,3,10,1", ["20", "30"]),
    "two kinds of units": (f"{PRICED},qty_canceled,qty_refunded / 1,tea,9,1,1,2", ["6", "8", "7", "9"]),
    "a discount and a refund": (f"{PRICED},discount,refund / 1,tea,1,200,150,7", ["43", "50", "193", "200"]),
    "a guarded minus": (f"{PRICED},Total Discounts / 1,Tea,2,200,'-150' / 2,Jam,1,6,0", ["256", "106", "406"]),
    "a discount in words": (f"{PRICED},discount / 1,tea,2,10,5 off", ["20"]),
    "two minus signs": (f"{PRICED} / 1,tea,3,10 / 2,tea,-2,-10", ["10", "50"]),
    "a minus on the quantity alone": ("order id,item,qty,sales / 1,tea,3,30 / 2,tea,-2,20", ["10", "50"]),
    "a price that may be the line's": ("order-id,sku,quantity,item-price / 1,tea,3,30 / 2,jam,2,10", ["40", "110"]),
    "a total of two orders": ("order id,item,total / 1,a,12 / 1,b,12 / 2,a,3", ["15", "27"]),
}  # fmt: skip


@pytest.mark.parametrize("case", QUESTIONS)
def test_each_offer_gives_the_total_that_it_promises(warehouse, case):
    text, totals = QUESTIONS[case]
    found = [(offer, comment) for offer, comment in offers(warehouse, write_text(text)) if "count" not in offer]
    assert [comment.rpartition("total ")[2] for _, comment in found] == totals
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == [
        D(total.replace(",", "")) for total in totals
    ]


def test_a_rate_gives_each_line_its_own_amount(warehouse):
    [(rate, _), *_] = offers(warehouse, write_text(QUESTIONS["a margin"][0]))
    warehouse.load("d.csv", **rate)
    assert stored_lines(warehouse, "d") == [("1", "tea", 15), ("2", "jam", 8)]


CLEAN = {
    f"{PRICED},discount / 1,tea,2,10,0 / 2,tea,1,10,": (30, "revenue: quantity x unit price"),
    f"{PRICED},discount code,discontinued / 1,tea,2,10,7,1": (20, "revenue: quantity x unit price"),
    f"{PRICED},promo,coupon,shipping discount / 1,tea,2,10,1,10OFF,3": (20, "revenue: quantity x unit price"),
    f"{PRICED} / 1,tea,3,10 / 1,coupon,1,-2 / 2,coupon,-1,-2": (30, "revenue: quantity x unit price"),
    "order id,item,price / 1,tea,2.5 / 1,tea,2.5": (5, "revenue: price"),
    "order id,item,quantity ordered,price each,sales / 1,tea,2,100,250": (250, "revenue: sales"),
    f"{PRICED},line total / 1,tea,4,10,40 / 1,jam,3,0.33,1.00": ("40.99", "revenue: quantity x unit price"),
    f"{PRICED},total / 1,tea,4,10,51 / 1,jam,1,3,51 / 2,jam,1,3,9": (46, "revenue: quantity x unit price"),
    f"{PRICED},subtotal,total / 1,tea,4,10,40,48": (40, "revenue: quantity x unit price"),
    f"{PRICED} / 1,tea,1,2 / 2,tea,12,1.8 / 3,tea,2,2.1": ("27.8", "revenue: quantity x unit price"),
    "order id,item,sales,margin / 1,tea,300,15 / 2,jam,20,8": (23, "profit: margin"),
    "order id,item,sales,discount,profit / 1,tea,3,0.2,0.5": ("0.5", "profit: profit"),
    "order id,item,sales value / 1,tea,2": (2, "revenue: sales value"),
    "order id,item,Line Total / 1,tea,2": (2, "revenue: Line Total"),
    "order id,item,revenue / 1,tea,2": (2, "revenue: revenue"),
    "order id,item,qty,sales / 1,tea,4,2": (2, "revenue: sales"),
    f"{SHOPIFY} / #1,a@x,25,,0,1,Tea,12,T / #1,a@x,,,,2,Jam,4,": (
        20,
        "revenue: Lineitem quantity x Lineitem price, less discounts",
    ),
}


@pytest.mark.parametrize("text", CLEAN)
def test_a_clear_file_asks_nothing(warehouse, text):
    summary, (total, meaning) = warehouse.load(write_text(text)), CLEAN[text]
    assert (summary.total_utility, summary.notes, warehouse.datasets()[0]["utility_meaning"]) == (D(total), [], meaning)
    assert f"Utility is {meaning}." in str(summary)


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("online_retail.csv.gz", "revenue: Quantity x UnitPrice"),
        ("superstore.csv.gz", "profit: Profit"),
        ("journey_lines.parquet", "revenue: sales_value"),
    ],
)
def test_public_exports_ask_nothing(warehouse, name, meaning):
    need((SHARED / "data" / name).exists(), "the public data")
    summary = warehouse.load(SHARED / "data" / name)
    assert (summary.utility_meaning, summary.notes, "label" in summary.columns) == (meaning, [], "csv" in name)


def test_one_discount_in_a_large_file_is_found(warehouse):
    rows = [(n // 3, n % 50, 1, 10, 0.5 * (n == 70_001)) for n in range(90_000)]
    assert offers(warehouse, write_csv("d.csv", rows, (*PRICED.split(","), "discount")))[0][1].endswith("899,995")
    assert warehouse.load("d.csv", where="discount = 0").total_utility == 899_990


def test_typed_sources_are_checked_too(warehouse):
    frame = pa.table(
        {"tid": [1], "item": [7], "qty": [2], "price": [D("10.00")], "discount": pa.array([0.15], "float32")}
    )
    assert warehouse.load(frame, "d", **offers(warehouse, frame)[0][0]).total_utility == 17


def test_a_question_exits_with_2_and_a_given_option_is_obeyed():
    write_text(QUESTIONS["a discount"][0])
    assert "--utility" in cli("mine", "d.csv", code=2).stderr
    assert cli_json("datasets") == []
    assert "'discount' is not zero on 1 line" in cli("load", "d.csv", "--price", "unit price").stdout
    assert "revenue: quantity x unit price" in cli("datasets").stdout


def test_cost(warehouse):
    text = str(warehouse.load(write_text("order id,item,quantity,price,cost / 1,tea,3,10,9.5")))
    assert all(part in text for part in ("total utility 30.", "Utility is revenue", "--cost 'cost'"))
    summary = warehouse.load("d.csv", replace=True, cost="cost")
    assert (summary.total_utility, summary.utility_meaning) == (D("1.5"), "profit: quantity x (price - cost)")
    assert (
        warehouse.load(write_text("tid,item,qty,sales,c / 1,a,3,30,9.5"), replace=True, cost="c").total_utility == 1.5
    )
    [(rate, _), *_] = offers(warehouse, write_text(f"{PRICED},discount,c / 1,a,2,10,0.25,6"), replace=True, cost="c")
    assert warehouse.load("d.csv", replace=True, cost="c", **rate).total_utility == 3


@pytest.mark.parametrize("options", [{}, {"cost": "cost"}])
def test_a_lines_cost_is_not_offered_as_a_units(warehouse, options):
    [note] = warehouse.load(write_text("tid,item,quantity,sales,cost / 1,tea,1,10,6 / 2,tea,5,50,30"), **options).notes
    assert "--utility 'sales - cost'" in note


def test_an_unusual_quantity_is_offered_with_the_price(warehouse):
    offer = offers(warehouse, write_text("Order ID,SKU,Pieces,Unit Price / 1,A,3,10"))[0][0]
    assert warehouse.load("d.csv", **offer).total_utility == 30


def test_currencies_are_not_added_up(warehouse):
    found = offers(warehouse, write_text("order id,sku,qty,price,currency / 1,A,1,10,USD / 2,A,1,1500,JPY"))
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == [1500, 10, 1510]


def test_a_currency_may_be_written_as_its_sign_and_as_its_code(warehouse):
    assert warehouse.load(write_text("tid;item;profit / 1;a;12,50 € / 2;a;EUR 12,50")).total_utility == 25
    with pytest.raises(InputError, match="mixes the currencies"):
        warehouse.load(write_text("tid;item;profit / 1;a;$5 / 2;a;CAD 5"), replace=True)


@pytest.mark.parametrize("header", ["order id,sku,sales", "order id,product name,profit"])
def test_files_of_different_kinds_are_not_added_up(warehouse, header):
    files = [write_text("order id,sku,profit / 1,tea,2", "a.csv"), write_text(f"{header} / 2,tea,20", "b.csv")]
    with pytest.raises(InputError, match="cannot be added up"):
        warehouse.load(files)


def test_count(warehouse):
    write_text("order id,item,qty / 1,tea,2 / 1,tea,1 / 1,jam,3 / 2,tea,1")
    assert offers(warehouse, "d.csv")[-1][0] == {"count": True}
    assert warehouse.load("d.csv", count=True).utility_meaning.startswith("count")
    assert stored_lines(warehouse, "d") == [("1", "jam", 1), ("1", "tea", 1), ("2", "tea", 1)]
    assert not warehouse.load("d.csv", count=True, append=True).changed


@pytest.mark.parametrize("options", [{"count": True, "utility": "price"}, {"utility": "price", "cost": "qty"}])
def test_options_that_contradict_each_other(warehouse, options):
    with pytest.raises(InputError, match="contradict"):
        warehouse.load(write_text("tid,item,qty,price / 1,a,1,2"), **options)


def test_a_profit_table_is_named_and_gives_labels(warehouse):
    profits = write_text("item,product name,profit / 7,Tea,3", "p.csv")
    summary = warehouse.load(write_text("order id,item,quantity / 1,7,2"), profits=profits)
    assert summary.utility_meaning == "profit: quantity x profit of p.csv"
    assert [(p.labels, p.utility) for p in warehouse.mine("d").patterns()] == [(["Tea"], 6)]
    write_text("item,price,margin / 7,20,0.4", profits)
    assert offers(warehouse, "d.csv", profits=profits, replace=True)[0][0] == {"profit_column": "margin"}


FORMULAS = ["a * b * (1 - c)", "a * b / 100 - c", "a * (b - c) * (1 + c) * c", "b / a", "-b"]


@pytest.mark.parametrize("formula", FORMULAS)
def test_an_expression_is_exact(warehouse, formula):
    rng = random.Random(formula)
    rows = [
        (n, "x", rng.randint(1, 999), D(rng.randint(-(10**9), 10**9)) / 1000, D(rng.randint(0, 9999)) / 10_000)
        for n in range(200)
    ]
    warehouse.load(write_csv("d.csv", rows, ("tid", "item", "a", "b", "c")), utility=formula)
    expected = []
    for n, item, *values in rows:
        exact = eval(formula, dict(zip("abc", map(Fraction, values), strict=True)))
        expected.append((str(n), item, D(int(abs(exact) * 10**6 + Fraction(1, 2)) * (1 if exact > 0 else -1)) / 10**6))
    assert stored_lines(warehouse, "d") == sorted(expected)


def test_an_expression_reads_numbers_as_a_column_does(warehouse):
    write_text("tid;item;Net Sales;off;kind / 1;a;1.234,50 €;;x / 2;a;(2,5);0,5;y / 3;a;lots;1;x")
    formula = "CASE WHEN kind = 'x' THEN \"Net Sales\" - coalesce(off, 0) ELSE net_sales * off END"
    with pytest.raises(InputError, match="line 4, column 'Net Sales': 'lots' is not a number"):
        warehouse.load("d.csv", utility=formula)
    warehouse.load("d.csv", utility=formula, skip_bad_rows=True)
    assert stored_lines(warehouse, "d") == [("1", "a", D("1234.5")), ("2", "a", D("-1.25"))]


@pytest.mark.parametrize(
    ("formula", "message"),
    [("prise", "Did you mean 'price'"), ("qty * prise", "no column 'prise'"), ("qty *", "not a column or"),
     ("sum(qty * price)", "for each line"), ("price / (qty - 1)", "gets no value"),
     ("1) FROM x; SELECT (1", "not a column"), ("item || 'x'", "not a number")],
)  # fmt: skip
def test_a_bad_expression_is_named(warehouse, formula, message):
    with pytest.raises(InputError, match=message):
        warehouse.load(write_text("tid,item,qty,price / 1,a,1,2"), utility=formula)


def test_a_batch_must_earn_as_its_dataset_does(warehouse):
    warehouse.load(write_text("tid,item,qty,price,c / 1,a,1,5,3"), cost="c")
    [(offer, _)] = offers(warehouse, write_text("tid,item,qty,price,c / 2,a,1,5,3", "e.csv"), append=True)
    assert warehouse.load("e.csv", "d", append=True, **offer).total_utility == 4
    summary = warehouse.load(write_text("tid,item,profit / 3,a,1", "f.csv"), "d", append=True, utility="profit")
    assert summary.utility_meaning == "profit: qty x (price - c); and profit: profit"
