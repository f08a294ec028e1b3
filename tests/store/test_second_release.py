"""A store that revision 0002 wrote opens whole, and its datasets go on as they were first read."""

from decimal import Decimal as D
from pathlib import Path

import pytest

import skybasket
from helpers import ROOT, write_text
from skybasket import InputError

pytestmark = pytest.mark.quick

VIEWS = ("datasets", "lines", "transactions", "item_categories", "runs", "patterns", "rules", "rejects", "item_twu")


@pytest.fixture
def old(connection):
    script = (ROOT / "tests/fixtures/store_0002.sql").read_text()
    connection.execute(script.replace("/shop/", f"{Path.cwd()}/"))
    return skybasket.connect(connection)


def test_every_view_stays_as_it_was(old, connection):
    columns = {view: connection.sql(f"FROM mining.{view}").columns for view in VIEWS}

    def rows(view):
        return connection.sql(f"SELECT COLUMNS({columns[view]}) FROM mining.{view} ORDER BY ALL").fetchall()

    before = [rows(view) for view in VIEWS]
    assert old.migrate() == ("0002", "0003")
    assert [rows(view) for view in VIEWS] == before
    assert all(before)


def test_its_lines_are_all_sales_until_it_is_loaded_again(old):
    assert old.sql("FROM mining.lines WHERE utility < 0")[0]["is_return"] is False
    assert [pattern.utility for pattern in old.mine("shop", top_k=1).patterns()] == [60]


def test_what_it_remembered_still_guards_a_batch(old):
    batch = write_text("order id,sku,qty,price,unit cost,store,date,customer / 16,tea,1,4,1,East,2025-03-01,Ann")
    with pytest.raises(InputError, match=r'cost="unit cost" +# as before'):
        old.load(batch, "shop", append=True, group="store")
    summary = old.load(batch, "shop", append=True, group="store", cost="unit cost")
    assert summary.total_utility == D("74.5")
    assert summary.utility_meaning == "profit: qty x (price - unit cost); and profit: profit"
    with pytest.raises(InputError, match="has appended lines"):
        old.mine(write_text("order id,sku,profit / 1,a,1", "shop.csv"))


def test_its_key_and_its_trouble_with_days_are_remembered(old):
    with pytest.raises(InputError, match="key of 2 parts"):
        old.load(write_text("day,receipt,item,sales / 05/02/2025,1,tea,2"), "till", append=True)
    with pytest.raises(InputError, match=r"'day' is ambiguous.*day-first"):
        old.mine("till", by="month")


def test_its_baskets_are_not_appended_twice(old):
    assert not old.load(write_text("tea,jam / tea", "baskets.csv"), append=True).changed
    with pytest.raises(InputError, match="has grown"):
        old.load(write_text("tea,jam / tea / egg", "baskets.csv"), append=True)
