"""Only what was really sold is loaded, and the store knows which lines are returns."""

import random
from collections import defaultdict
from datetime import date
from decimal import Decimal as D

import pyarrow as pa
import pytest

from helpers import cli, offers, stored_lines, write_csv, write_text
from skybasket import InputError

HEADER = "order_id,sku,quantity,price"


def with_column(name, *values):
    """Orders worth 1, 10, 100 and so on, so that a total shows which were kept."""
    rows = [(at, "tea", 1, 10**at, value) for at, value in enumerate(values)]
    return write_csv("d.csv", rows, (*HEADER.split(","), name))


def returns(warehouse):
    return [
        (row["transaction"], row["item"]) for row in warehouse.sql("FROM mining.lines WHERE is_return ORDER BY ALL")
    ]


@pytest.mark.quick
def test_the_summary_says_what_was_left_out(warehouse):
    lines = (
        "1,tea,1,4,completed / 1,jam,1,3,completed / 2,tea,1,4,cancelled / 2,jam,10,3,cancelled / 3,tea,1,4,refunded"
    )
    summary = warehouse.load(write_text(f"{HEADER},status / {lines}"))
    assert stored_lines(warehouse, "d") == [("1", "jam", 3), ("1", "tea", 4)]
    assert summary.utility_not_sold == 38
    assert "Left out 3 lines worth 38 as not sold: status is cancelled (2); status is refunded (1)." in str(summary)


@pytest.mark.parametrize(
    ("name", "values", "total"),
    [
        ("Order Status", ["Shipped", "Canceled", "VOID", "Failed", "Draft", "Returned", ""], 1_000_001),
        ("post_status", ["wc-completed", "wc-processing", "wc-cancelled", "wc-checkout-draft"], 11),
        ("Status", ["Shipped - Delivered to Buyer", "Shipped - Returned to Seller", "Not cancelled"], 101),
        ("state", ["sale", "done", "cancel", "draft"], 11),
        ("Bestellstatus", ["abgeschlossen", "storniert"], 1),
        ("Statut", ["Livrée", "Annulée", "Remboursé"], 1),
        ("Estado", ["Entregado", "Cancelado"], 1),
        ("Situação", ["Concluído", "Cancelado"], 1),
        ("Fulfillment Status", ["pending", "partial", "cancelled"], 11),
        ("Return Status", ["", "Returned", "Cancelled", "Denied", "Not returned"], 11_101),
        ("Void?", ["false", "true"], 1),
        ("is_cancelled", [0, 1], 1),
        ("Voided", ["", "Y"], 1),
        ("Returned", ["No", "Yes"], 1),
        ("cancelled_at", ["", "2025-03-01 10:00", "NULL", "0000-00-00", "1900-01-01"], 11_101),
        ("Void Reason", ["", "Spilled"], 1),
        ("type", ["Return", "Sale"], 9),
        ("Transaction Type", ["Credit Note", "Invoice", "Void"], 9),
        ("Belegart", ["Gutschrift", "Rechnung"], 9),
        ("move_type", ["out_refund", "out_invoice"], 9),
        ("is_return", ["TRUE", "FALSE"], 9),
        ("status", ["Return", "Sale"], 9),
        ("event_name", ["refund", "purchase", "add_to_cart", "view_item"], 9),
    ],
)
def test_what_is_clear_is_acted_on(warehouse, name, values, total):
    assert warehouse.load(with_column(name, *values)).total_utility == total


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("state", ["Ohio", "New York", "OK"]),
        ("State", ["OK", "OH"]),
        ("Estado", ["SP", "RJ"]),
        ("status", ["Shipped", "Delivered", "Paid"]),
        ("status", ["A", "A"]),
        ("Marital Status", ["M", "S"]),
        ("type", ["Draft", "Bottle", "Can"]),
        ("type", ["Credit", "Cash"]),
        ("Type", ["Void Fill", "Return Gift", "Box", "Tape", "Label"]),
        ("Order Type", ["Dine In", "Takeaway", "Kiosk"]),
        ("Transaction Type", ["Cash", "Card"]),
        ("event_name", ["Spring Fair", "Open Air"]),
        ("Shipping Status", ["pending", "label printed"]),
        ("paid", ["1", "10"]),
        ("Customer Type", ["New", "Returning"]),
        ("Seen", ["First-time", "Returning"]),
        ("Subscription Status", ["active", "cancelled"]),
        ("Ticket Type", ["Single", "Return"]),
        ("Draft", ["yes", "no"]),
        ("Savings Account", ["123", "456"]),
    ],
)
def test_a_harmless_column_asks_nothing(warehouse, name, values):
    summary = warehouse.load(with_column(name, *values))
    assert summary.total_utility == int("1" * len(values))
    assert summary.notes == []


@pytest.mark.parametrize(
    ("name", "values", "totals"),
    [
        ("status", ["paid", "pending", "cancelled"], [11, 1]),
        ("status", ["paid", "partially_refunded"], [11, 1]),
        ("status", ["complete", "closed"], [11, 1]),
        ("status", ["paid", "cancellation requested"], [11, 1]),
        ("status", ["paid", "Verloren"], [11, 1]),
        ("status", ["complete", "refund"], [11, 1, -9]),
        ("status", [1, 1, 9], [111, 11]),
        ("doc type", ["SA", "SA", "RT"], [111, 11, -89]),
        ("returned_at", ["", "2025-03-01"], [11, 1]),
        ("What happened", ["completed", "cancelled"], [11, 1]),
        ("Cancellation Status", ["", "Approved"], [11, 1]),
        ("is_paid", ["yes", "no"], [1, 11]),
        ("note", ["gift", "ring twice", "cancelled"], [111, 11]),
    ],
)
def test_what_is_not_clear_is_asked(warehouse, name, values, totals):
    found = offers(warehouse, with_column(name, *values))
    assert [comment.partition("total ")[2].split()[0] for _, comment in found] == list(map(str, totals))
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == totals


def test_a_batch_follows_earlier_answers_and_asks_about_new_values(warehouse):
    warehouse.load(with_column("status", 1, 9), status={"1": "sale", "9": "void"})
    batch = write_text(f"{HEADER},status / 5,tea,1,2,1 / 6,tea,1,4,9", "e.csv")
    assert warehouse.load(batch, "d", append=True).total_utility == 3
    batch = write_text(f"{HEADER},status / 7,tea,1,8,5", "e.csv")
    assert offers(warehouse, batch, append=True)[0][0] == {"status": "5=sale"}


def test_a_batch_tells_of_a_stored_order_that_is_now_cancelled(warehouse):
    warehouse.load(with_column("status", "paid", "paid"))
    summary = warehouse.load(with_column("status", "paid", "cancelled"), append=True)
    assert "still holds 1 transaction that this batch leaves out, such as '1'" in str(summary)
    assert warehouse.load("d.csv", upsert=True).transactions_removed == 1


@pytest.mark.parametrize(
    ("options", "total"),
    [
        ({"where": "status = 'cancelled'"}, 10),
        ({"where": "status IS NOT NULL"}, 111),
        ({"utility": "if(status = 'paid', price, -price)"}, -109),
        ({"status": ["cancelled=sale", "pending=void"]}, 11),
        ({"status": "Status:*=sale"}, 101),
        ({"where": "price < 100"}, 1),
    ],
)
def test_an_option_that_names_the_column_is_obeyed(warehouse, options, total):
    assert warehouse.load(with_column("status", "paid", "cancelled", "pending"), **options).total_utility == total


def test_a_filter_on_the_type_still_takes_returns_off_the_sales(warehouse):
    file = with_column("type", "Return", "Sale", "Void")
    assert warehouse.load(file, where="type <> 'Void'").total_utility == 9
    assert warehouse.load(file, where="type = 'Return'", replace=True).total_utility == 1


def test_a_status_is_checked():
    assert "sale, return or void" in cli("load", with_column("status", "x"), "--status", "x=maybe", code=2).stderr


def test_a_file_without_a_sale_says_so(warehouse):
    with pytest.raises(InputError, match=r"no line is a sale \(status is cancelled\)"):
        warehouse.load(with_column("status", "cancelled"))


def test_a_line_that_was_no_sale_is_not_judged(warehouse):
    assert warehouse.load(write_text(f"{HEADER},status / 1,tea,1,4,paid / 2,,0,,cancelled")).total_utility == 4


@pytest.mark.parametrize(
    ("name", "lines", "total"),
    [
        ("type", "1,tea,2,5,Sale / 2,tea,-1,5,Return", 5),
        ("type", "1,tea,2,5,Sale / 2,tea,1,-5,Return", 5),
        ("type", "1,tea,2,5,Sale / 2,tea,-1,-5,Return", 5),
        ("doc type", "1,tea,2,5,SA / 2,tea,-1,5,RT", 5),
        ("status", "1,tea,2,5,paid / 2,tea,-1,5,refunded", 5),
        ("status", "1,tea,2,5,paid / 2,tea,1,5,refunded / 2,tea,-1,5,refunded", 10),
        ("status", "1,tea,2,5,paid / 2,tea,1,5,cancelled / 2,coupon,1,-2,cancelled", 10),
        ("status", "1,tea,2,5,refunded / 7,tea,-2,5,completed / 2,jam,1,3,completed", 3),
        ("status", "1,tea,1,5,refunded / 2,jam,1,3,paid / R1,tea,-1,5,refunded", 3),
        ("status", "1,a,1,5,refunded / 2,a,1,5,refunded / 3,a,1,5,refunded / R1,a,-1,5, / R2,a,-1,5, / 4,b,1,3,", 3),
        ("status", "1,tea,2,5,cancelled / 1,tea,-1,5,completed / 2,jam,1,3,completed", 3),
        ("type", "1,tea,2,5,Sale / 1,voucher,1,-2,Sale / 2,tea,2,5,Return / 2,voucher,1,-2,Return", 0),
        ("type", "1,tea,2,5,Sale / 2,tea,-1,5,Return / 2,jam,1,8,Return", 13),
        ("void", "1,tea,2,5,N / 1,tea,-1,5,Y", 5),
        ("status", "1,tea,2,5,paid / 2,tea,-1,5,draft / 3,tea,-1,5,failed", 10),
        ("void", "1,tea,2,5,N / 2,tea,-1,5,Y", 10),
    ],
)
def test_nothing_is_taken_off_twice(warehouse, name, lines, total):
    assert warehouse.load(write_text(f"{HEADER},{name} / {lines}")).total_utility == total


def test_a_cancelled_order_with_a_reversal_of_its_own_is_asked_about(warehouse):
    write_text(f"{HEADER},status / 1,tea,2,5,cancelled / C1,tea,-2,5, / 2,jam,1,3,completed")
    assert warehouse.load("d.csv", **offers(warehouse, "d.csv")[0][0]).total_utility == 3


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("order,sku,qty,sales,profit,type / 1,tea,1,5,-2,Sale / 2,tea,1,5,-2,Return", {}),
        ("order,sku,qty,sales,profit,type / 1,tea,1,5,2,Sale / 2,tea,1,-5,-2,Return", {}),
        ("order,sku,qty,profit,type / 1,tea,1,-2,Sale / 2,tea,-1,2,Return", {}),
        ("order,sku,qty,price,c,type / 1,tea,1,5,7,Sale / 2,tea,1,5,7,Return", {"cost": "c"}),
    ],
)
def test_a_return_takes_back_a_profit_or_a_loss(warehouse, text, options):
    assert warehouse.load(write_text(text), **options).total_utility == 0


@pytest.mark.parametrize("name", ["Refund", "Returned"])
def test_a_one_that_may_be_an_amount_or_a_unit_is_asked_about(warehouse, name):
    found = offers(warehouse, write_text(f"{HEADER},{name} / 1,tea,3,10,1 / 2,jam,1,5,0"))
    assert 5 in [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found]


def test_a_status_finds_its_column_by_its_value(warehouse):
    assert warehouse.load(with_column("code", "R", "S"), status="R=return").total_utility == 9
    with pytest.raises(InputError, match="no column that is known as one"):
        warehouse.load("d.csv", status="X=void", replace=True)
    summary = warehouse.load(with_column("status", "paid", "cancelled"), status="canceled=sale", replace=True)
    assert summary.notes == ["No line has the status of --status 'canceled=sale'."]


def test_an_answer_stays_with_its_column(warehouse):
    write_text("order,sku,sales,status,is_cancelled / 1,a,1,1,0 / 2,b,2,2,0 / 3,b,4,1,1")
    assert warehouse.load("d.csv", status=["1=sale", "2=void"]).total_utility == 1
    for column in ("status", "code"):
        options = {"name": column, "status": "R=return"}
        warehouse.load(write_text(f"order,sku,sales,{column},size / 1,a,4,paid,L / 2,b,1,R,L"), **options)
        batch = write_text(f"order,sku,sales,{column},size / 3,a,5,paid,R")
        assert warehouse.load(batch, append=True, **options).total_utility == 8


def test_codes_are_told_apart_by_their_signs_and_case(warehouse):
    answers = {"2": "sale", "-2": "void", "c": "sale", "C": "void"}
    assert warehouse.load(with_column("status", *answers), status=answers).total_utility == 101


@pytest.mark.parametrize(
    ("first", "later", "total"), [("failed", "completed", 9), ("completed", "cancelled", 1), ("paid", "shipped", 9)]
)
def test_of_overlapping_files_the_later_says_if_an_order_was_sold(warehouse, first, later, total):
    files = [write_text(f"{HEADER},status / 5,a,1,8,{first} / 1,b,1,1,paid", "a.csv")]
    files.append(write_text(f"{HEADER},status / 5,a,1,8,{later}", "b.csv"))
    assert warehouse.load(files, "d", append=True).total_utility == total


@pytest.mark.parametrize(("where", "total"), [("type <> 'Void'", 5), ("type = 'Return'", 5)])
def test_a_filtered_batch_of_returns_is_read_as_its_dataset_was(warehouse, where, total):
    warehouse.load(with_column("type", "Return", "Sale"), where=where)
    assert (
        warehouse.load(write_text(f"{HEADER},type / 7,a,1,4,Return"), where=where, append=True).total_utility == total
    )


@pytest.mark.parametrize("cells", [[None, date(2025, 1, 2)], [float("nan"), 1.0]])
def test_a_typed_column_that_is_named_like_a_refund(warehouse, cells):
    table = pa.table({"order_id": [1, 2], "sku": ["a", "b"], "sales": [1, 2], "refunded": cells})
    assert warehouse.load(table, "d", where="sku = 'a'").total_utility == 1


def test_a_typed_flag(warehouse):
    assert (
        warehouse.load(
            pa.table({"tid": [1, 2], "item": [1, 1], "sales": [4, 9], "is_void": [False, True]}), "d"
        ).total_utility
        == 4
    )


def test_a_count_has_only_what_was_bought(warehouse):
    summary = warehouse.load(write_text("order_id,sku,quantity / 1,tea,1 / 1,jam,0 / 2,tea,-1"), count=True)
    assert stored_lines(warehouse, "d") == [("1", "tea", 1)]
    assert summary.lines_not_sold == 2
    write_text("order_id,sku,type / 1,tea,Sale / 1,jam,Sale / 1,jam,Return / 2,tea,Return")
    assert warehouse.load("d.csv", replace=True).total_utility == 1


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{HEADER} / 1,a,2,5 / 1,a,-2,4 / 1,b,0,1 / 2,a,2,5 / 2,a,-1,5 / 2,coupon,1,-3", [("1", "a"), ("1", "b")]),
        ("order_id,sku,sales / 1,a,5 / 1,b,0 / 2,a,-5", [("2", "a")]),
        ("order_id,sku,qty,profit / 1,a,1,-5 / 2,a,-1,5", [("2", "a")]),
        ("order_id,sku,sales,profit / 1,a,9,-5 / 2,a,-9,-1", [("2", "a")]),
        ("order_id;sku;qty;sales / 1;a;0,5;2,5 / 2;a;-0,5;-2,5", [("2", "a")]),
        ("order_id,sku,profit / 1,a,-5", []),
        ("order_id,sku,utility,type / 1,a,5,sale / 1,a,1,return / 2,a,1,return", [("2", "a")]),
        ("1 2:3:5 -2", []),
    ],
)
def test_which_lines_are_returns(warehouse, text, expected):
    summary = warehouse.load(write_text(text))
    assert returns(warehouse) == expected
    assert summary.returns == len(expected)


@pytest.mark.parametrize("seed", range(3))
def test_batches_end_with_the_lines_and_returns_of_the_latest_sales(warehouse, seed):
    rng, latest = random.Random(seed), {}
    for _ in range(3):
        batch = {
            str(order): [
                (rng.choice("abc"), rng.randint(0, 3), rng.choice(("Sale", "Sale", "Return", "Void"))) for _ in range(4)
            ]
            + [("z", 1, "Sale")]
            for order in rng.sample(range(20), 10)
        }
        rows = [(order, item, units, "0.5", kind) for order, own in batch.items() for item, units, kind in own]
        warehouse.load(write_csv("d.csv", rows, (*HEADER.split(","), "type")), upsert=True)
        latest |= batch
        sold = defaultdict(int)
        for order, own in latest.items():
            for item, units, kind in (line for line in own if line[2] != "Void"):
                sold[order, item] += units if kind == "Sale" else -units
        assert stored_lines(warehouse, "d") == sorted((*key, D(units) / 2) for key, units in sold.items())
        assert returns(warehouse) == sorted(key for key, units in sold.items() if units <= 0)


def test_a_refresh_sees_that_only_a_return_has_changed(warehouse):
    warehouse.load(write_text("order_id,sku,qty,profit / 1,a,1,-5"))
    assert warehouse.load(write_text("order_id,sku,qty,profit / 1,a,-1,-5"), refresh=True).changed
    assert returns(warehouse) == [("1", "a")]
