"""Each stage takes a record and returns the next, so it can be run without those after it."""

import pytest

from helpers import write_text
from skybasket.loading.checks.all_checks import check_lines
from skybasket.loading.columns.inputs import open_inputs
from skybasket.loading.lines.evaluate import evaluate
from skybasket.loading.lines.sales import keep_sales
from skybasket.loading.questions import EARNING, Question
from skybasket.loading.request import Request
from skybasket.loading.rows.order_values import spread_order_values
from skybasket.loading.rows.raw import read_rows
from skybasket.loading.sources.origin import Origin
from skybasket.store.session import Session

pytestmark = pytest.mark.quick


@pytest.fixture
def session(connection):
    """On a database without a store."""
    with Session(connection) as opened:
        yield opened


@pytest.fixture
def inputs(tmp_path):
    text = "Order,Status,SKU,Qty,Price,Discount / 1,paid,tea,2,4,1 / 1,,jam,1,3,0 / 2,void,tea,1,4,0 / 2,,jam,1,3,0"
    return open_inputs(Request(Origin(write_text(text)), "d"), tmp_path)


def test_columns_are_chosen_without_a_database(inputs):
    assert inputs.columns == {"transaction": "Order", "item": "SKU", "quantity": "Qty", "price": "Price"}


def test_rows_are_as_written_until_order_values_are_spread(session, inputs):
    [status] = inputs.lines.layouts[0].statuses
    rows = read_rows(session, inputs)
    assert session.value(f"SELECT list({status} ORDER BY line) FROM {rows.raw.table}") == ["paid", None, "void", None]
    rows = spread_order_values(session, rows)
    assert session.value(f"SELECT list({status} ORDER BY line) FROM {rows.raw.table}") == ["paid"] * 2 + ["void"] * 2


def test_lines_have_amounts_and_then_are_only_sales(session, inputs):
    lines = evaluate(session, spread_order_values(session, read_rows(session, inputs)))
    assert lines.figures.absolute == 18
    assert keep_sales(session, lines).left_out == [("Status is void", 2, 7)]


def test_a_check_raises_its_doubt_as_data(session, inputs):
    with pytest.raises(Question) as raised:
        check_lines(session, evaluate(session, read_rows(session, inputs)))
    assert [doubt.subject for doubt in raised.value.doubts] == [EARNING]
