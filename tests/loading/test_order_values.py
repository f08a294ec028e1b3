"""What is written on one line of an order holds for all of it."""

import random
from decimal import Decimal as D

import pytest

from helpers import offers, stored_lines, write_csv, write_text
from skybasket import InputError

REPORT = [
    "order,status,currency,store,total,sku,qty,price",
    "1,paid,EUR,East,15,tea,1,10",
    "1,,,,,jam,1,5",
    "2,voided,EUR,West,100,tea,1,10",
    "2,,,,,ham,1,90",
    "3,paid,EUR,West,7,egg,1,7",
]


@pytest.mark.quick
@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize(
    ("options", "total"),
    [({}, 22), ({"where": "status = 'paid'"}, 22), ({"where": "store = 'East'"}, 15), ({"where": "total > 10"}, 15)],
)
def test_a_filter_takes_an_order_whole(warehouse, is_sorted, options, total):
    write_text(" / ".join(REPORT if is_sorted else [REPORT[0], *reversed(REPORT[1:])]))
    assert warehouse.load("d.csv", **options).total_utility == total


def test_a_group_takes_an_order_whole(warehouse):
    summary = warehouse.load(write_text(" / ".join(REPORT)), group="store")
    assert [(one.group_key, one.utility) for one in warehouse.mine("d", per_group=True, top_k=1).patterns()] == [
        ("East", 15),
        ("West", 7),
    ]
    assert "store" in summary.order_columns


def test_each_currency_is_offered_with_its_whole_orders(warehouse):
    write_text("order,currency,sku,sales / 1,EUR,tea,10 / 1,,jam,5 / 2,USD,tea,1 / 2,,jam,2")
    assert [
        warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in offers(warehouse, "d.csv")
    ] == [15, 3, 18]


def test_what_belongs_to_a_line_stays_on_it(warehouse):
    write_text("order,sku,sales,note,void / 1,tea,10,gift, / 1,jam,5,, / 1,ham,2,,Y")
    assert warehouse.load("d.csv", where="note IS NULL").total_utility == 5


def test_an_amount_that_a_formula_adds_up_is_not_repeated(warehouse):
    write_text("order,status,off,sku,sales / 1,paid,3,tea,10 / 1,,,jam,5")
    assert warehouse.load("d.csv", utility="sales - coalesce(off, 0)").total_utility == 12


def test_a_report_that_writes_even_the_id_once(warehouse):
    warehouse.load(write_text("order,date,sku,sales / 1,2025-01-02,tea,10 / ,,jam,5 / 2,2025-01-03,egg,1"))
    assert stored_lines(warehouse, "d") == [("1", "jam", 5), ("1", "tea", 10), ("2", "egg", 1)]
    with pytest.raises(InputError, match="has no id"):
        warehouse.load(write_text("order,date,sku,sales / 1,2025-01-02,tea,10 / ,2025-01-02,jam,5"), replace=True)


@pytest.mark.quick
@pytest.mark.parametrize("lines", ["1,paid,3,tea,1,10 / 1,,,jam,1,5", "1,paid,3,tea,1,10 / 1,paid,3,jam,1,5"])
def test_an_orders_discount_is_offered_to_be_shared(warehouse, lines):
    [(offer, _), *_] = offers(warehouse, write_text(f"order,status,discount amount,sku,qty,price / {lines}"))
    assert offer == {"order_discount": "discount amount"}
    assert warehouse.load("d.csv", **offer).notes == []
    assert stored_lines(warehouse, "d") == [("1", "jam", 4), ("1", "tea", 8)]
    assert warehouse.load("d.csv", replace=True, where="sku = 'jam'", **offer).total_utility == 4


def test_an_orders_discount_is_not_offered_as_a_lines(warehouse):
    write_text("order,status,discount,sku,qty,price / 1,paid,10,tea,1,10 / 1,,,jam,2,5")
    totals = [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in offers(warehouse, "d.csv")]
    assert totals == [18, 10, 20]


def test_shares_add_up_to_the_cent_in_any_order_of_rows(warehouse):
    rng = random.Random(1)
    rows = [
        (order, item, rng.randint(1, 3), D(rng.randint(100, 999)) / 100, "1.01")
        for order in range(50)
        for item in "abc"
    ]
    header = ("order", "sku", "qty", "price", "off")
    summary = warehouse.load(write_csv("d.csv", rows, header), order_discount="off")
    assert summary.total_utility == sum(row[2] * row[3] for row in rows) - 50 * D("1.01")
    rng.shuffle(rows)
    warehouse.load(write_csv("e.csv", rows, header), order_discount="off")
    assert stored_lines(warehouse, "e") == stored_lines(warehouse, "d")


def test_a_discount_is_shared_by_revenue_when_utility_is_profit(warehouse):
    write_text("order,sku,qty,price,cost,off / 1,tea,1,10,9,3 / 1,jam,1,5,1,")
    warehouse.load("d.csv", cost="cost", order_discount="off")
    assert stored_lines(warehouse, "d") == [("1", "jam", 3), ("1", "tea", -1)]


def test_discounts_that_differ_within_an_order_are_not_the_orders(warehouse):
    with pytest.raises(InputError, match="lines differ in their"):
        warehouse.load(write_text("order,sku,sales,off / 1,tea,10,1 / 1,jam,5,2"), order_discount="off")


def test_a_percentage_is_not_taken_for_an_amount(warehouse):
    with pytest.raises(InputError, match="has percentages"):
        warehouse.load(write_text("order,sku,sales,off / 1,tea,10,10% / 1,jam,5,"), order_discount="off")


@pytest.mark.parametrize(
    ("text", "options", "total"),
    [
        ("kind / 1,a,10, / 1,SHIP,1,shipping / 2,a,10, / 2,SHIP,1,shipping", {"where": "kind IS NULL"}, 20),
        ("type / 1,a,10, / 1,b,5,return", {}, 5),
        ("line_status / 1,a,10,cancelled / 1,b,5,", {}, 5),
        ("gift / 1,a,10,Y / 1,b,5, / 2,a,10,Y / 2,b,5, / 3,a,10,Y / 3,b,5,", {"where": "gift IS NULL"}, 15),
        ("via / 1,a,10,web / 1,b,5, / 2,a,1,shop / 2,b,1,", {"where": "via = 'web'"}, 15),
    ],
)
def test_a_value_on_one_line_of_each_order_need_not_be_the_orders(warehouse, text, options, total):
    assert warehouse.load(write_text(f"order,sku,sales,{text}"), **options).total_utility == total


def test_no_id_is_continued_from_a_bad_row(warehouse):
    write_text("order,sku,sales,date / 1,a,1,2024-01-01 / 2,big, red,1,2024-01-02 / ,c,3,")
    warehouse.load("d.csv", skip_bad_rows=True)
    assert stored_lines(warehouse, "d") == [("1", "a", 1)]


def test_a_discount_makes_a_refund_smaller_and_a_loss_larger(warehouse):
    warehouse.load(write_text("order,sku,qty,price,off / 1,a,1,10,2 / 2,a,-1,10,-2"), order_discount="off")
    assert stored_lines(warehouse, "d") == [("1", "a", 8), ("2", "a", -8)]
    write_text("order,sku,profit,off / 1,a,-1,4 / 1,b,-1,")
    assert warehouse.load("d.csv", order_discount="off", replace=True).total_utility == -6
