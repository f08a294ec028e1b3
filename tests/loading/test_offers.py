"""A header that says too little gets one message, and what it offers works."""

import re
import shlex

import pandas as pd
import pyarrow as pa
import pytest

import skybasket
from helpers import cli, offers, query, stored_lines, write_text
from skybasket import InputError

ROWS = "A1,tea,2,4.50 / A1,jam,1,3.25 / A2,tea,1,4.50 / A3,jam,3,3.25 / A3,tea,1,4.50"
LINES = [("A1", "jam", 3.25), ("A1", "tea", 9), ("A2", "tea", 4.5), ("A3", "jam", 9.75), ("A3", "tea", 4.5)]


@pytest.mark.parametrize(
    "header",
    [
        "Bon,Artikel,Menge,Preis",
        "N° commande,Produit,Quantité,Prix unitaire",
        "Pedido,Artículo,Cantidad,Precio",
        "Número do pedido,Produto,Quantidade,Preço unitário (R$)",
        "Ordine,Prodotto,Quantità,Prezzo",
        "Bestelnummer,Artikel,Aantal,Prijs",
        "Nr zamówienia,Nazwa produktu,Ilość,Cena",
        "ticket_number,article,Order Qty,Selling Price",
    ],
)
def test_names_in_other_languages_need_no_option(warehouse, header):
    warehouse.load(write_text(f"{header} / {ROWS}"))
    assert stored_lines(warehouse, "d") == LINES


@pytest.mark.parametrize(
    "header", ["a,b,c,d", "Kuitti,Tuote,Määrä,Hinta", "order id,sku,pcs,each", "Ref,What,qty,price"]
)
@pytest.mark.parametrize("form", ["csv", "frame", "stream", "table"])
def test_the_first_offer_is_read_from_the_values(warehouse, connection, header, form):
    frame = pd.read_csv(write_text(f"{header} / {ROWS}"))
    connection.execute("CREATE TABLE orders AS FROM 'd.csv'")

    def source():
        return {"csv": "d.csv", "frame": frame, "stream": pa.table(frame).to_reader(), "table": None}[form]

    place = {"table": "orders"} if form == "table" else {}
    [(offer, comment), *_] = offers(warehouse, source(), **place)
    warehouse.load(source(), "d", **place, **offer)
    assert stored_lines(warehouse, "d") == LINES
    assert "total 31" in comment


@pytest.mark.quick
@pytest.mark.parametrize("command", [["load", "my orders.csv"], ["mine", "my orders.csv", "--top-k", "1"]])
def test_the_whole_command_can_be_pasted(command):
    write_text(f"a,b,c,d / {ROWS}", "my orders.csv")
    message = cli(*command, "--db", "own.duckdb", code=2).stderr
    assert "the transaction or the item" in message
    words = shlex.split(re.search(r"(?m)^  skybasket (.*)", message)[1], comments=True)
    assert words[: len(command)] == command
    cli(*words)
    assert query("own.duckdb", "SELECT total_utility FROM mining.datasets") == [(31,)]


def test_a_command_that_replaces_an_option_has_it_once():
    write_text("a,b,c,d,currency / A1,tea,2,4.50,EUR / A1,jam,1,3.25,EUR / A2,tea,1,4.50,USD")
    message = cli("load", "d.csv", "--where", "c > 0", code=2).stderr
    words = shlex.split(re.search(r"(?m)^  skybasket (.*)", message)[1], comments=True)
    assert "total utility 12.25" in cli(*words).stdout


def test_standard_input_is_tried_too():
    text = f"a,b,c,d / {ROWS}".replace(" / ", "\n")
    assert "total 31 from 2 items in 3 transactions" in cli("load", "-", "--name", "d", input=text, code=2).stderr


def test_a_question_about_a_header_creates_no_database(tmp_path):
    with pytest.raises(InputError):
        skybasket.connect("new.duckdb").load(write_text(f"a,b,c,d / {ROWS}"))
    assert not (tmp_path / "new.duckdb").exists()


def test_each_offer_settles_every_doubt(warehouse):
    write_text(
        "date,Zettel,Ware,Stk,Kostet,Rabatt,status / 2025-01-01,1,tea,2,4.5,0,paid / 2025-01-01,1,jam,1,3.25,0.5,paid"
        " / 2025-01-01,2,tea,1,4.5,0,pending / 2025-01-05,1,jam,1,3.25,0,paid / 2025-01-05,2,tea,x,4.5,0,paid / "
        "2025-01-05,3,jam,1,3.25,0,paid / 2025-01-05,3,tea,3,4.5,0,paid"
    )
    found = offers(warehouse, "d.csv")
    assert found[0][0]["transaction"] == ["date", "Zettel"]
    for offer, comment in found:
        summary = warehouse.load("d.csv", replace=True, **offer)
        assert float(re.search(r"total ([\d.]+)", comment)[1]) == pytest.approx(float(summary.total_utility), abs=0.006)


@pytest.mark.parametrize("clock", ["", " 10:1{}"])
def test_a_customers_day_is_offered_as_the_order(warehouse, clock):
    rows = ["2025-01-01{},7,tea,4", "2025-01-01{},7,jam,3", "2025-01-01{},8,tea,4", "2025-01-02{},7,tea,4"]
    write_text(
        " / ".join(["date,customer_id,product_id,sales", *(row.format(clock.format(n)) for n, row in enumerate(rows))])
    )
    summary = warehouse.load("d.csv", **offers(warehouse, "d.csv")[0][0])
    assert summary.transactions == 3
    assert summary.customers == 2
    assert summary.last_time.day == 2


def test_an_orders_total_is_not_offered_as_a_lines(warehouse):
    write_text("order_id,item,sum / 1,tea,12 / 1,jam,12 / 1,ham,12 / 2,tea,6 / 2,jam,6 / 3,tea,3")
    found = offers(warehouse, "d.csv")
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == [21, 6]


def test_a_price_that_grows_is_not_offered_for_one_unit(warehouse):
    write_text("order_id,item,n,charged / 1,tea,1,2.5 / 2,tea,2,5 / 3,tea,4,10")
    found = offers(warehouse, "d.csv")
    assert [warehouse.load("d.csv", replace=True, **offer).total_utility for offer, _ in found] == [17.5, 3]


def test_a_price_is_not_taken_alone_beside_what_may_be_a_quantity(warehouse):
    assert offers(warehouse, write_text("order_id,item,k,price / 1,tea,3,2"))[0][0] == {
        "quantity": "k",
        "price": "price",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Transaction ID,Item,SKU,Qty,Net Sales / 1,Tea,,1,4",
        "order id,sku,product name,profit,qty,price / 1,,Tea,,1,4",
        "Data,Pedido,Produto,Valor / 2024-01-05 10:22:01,1,Tea,4",
    ],
)
def test_an_empty_column_and_a_leading_time_mislead_nothing(warehouse, text):
    warehouse.load(write_text(text))
    assert stored_lines(warehouse, "d") == [("1", "Tea", 4)]


def test_only_the_columns_that_work_are_offered(warehouse):
    frame = pd.DataFrame({"order id": [1], "product id": [None], "sku": ["T"], "sales": [4]})
    assert [offer for offer, _ in offers(warehouse, frame)] == [{"item": "sku"}]


def test_a_batch_takes_its_datasets_columns(warehouse):
    warehouse.load(write_text("Ref,sku,name,sales / 1,T,Tea,4"), transaction="Ref", item="name")
    warehouse.load(write_text("Ref,sku,name,sales / 2,T,Tea,4"), append=True)
    assert stored_lines(warehouse, "d") == [("1", "Tea", 4), ("2", "Tea", 4)]


def test_a_file_without_a_header_is_not_offered_without_its_first_row(warehouse):
    with pytest.raises(InputError, match=r"has no header.*'4\.50'"):
        warehouse.load(write_text(ROWS))


def test_an_item_id_that_counts_the_lines_gives_way_to_a_products(warehouse):
    write_text("item_id,pedido_id,produto_id,sales / 1,1,7,2 / 2,1,8,3 / 3,2,7,2 / 4,3,9,5")
    assert offers(warehouse, "d.csv")[0][0] == {"item": "produto_id"}


def test_an_offer_names_a_column_with_a_character_that_does_not_print(warehouse):
    name = "Line\xa0Discount"
    write_text(f"order,item,quantity,price,{name},Refund / 1,a,1,300,150,0 / 1,b,1,400,120,10 / 2,a,1,300,0,20")
    [(_, comment), *_] = offers(warehouse, "d.csv")
    assert f"if {name!r} is an amount off the line" in comment
