"""A shop whose orders keep changing, and what tells whether a dataset equals a fresh load of them."""

import dataclasses
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

import pytest

HEADER = (
    "order_id",
    "sku",
    "product_name",
    "quantity",
    "price",
    "sold_at",
    "customer",
    "store",
    "aisle",
    "shelf",
    "status",
    "touched",
)
OPTIONS = {"label": "product_name", "group": "store", "levels": "aisle,shelf"}
START = date(2025, 1, 1)
VIEWS = ("lines", "transactions", "categories", "item_categories", "item_twu", "transaction_utility")
FIGURES = "transactions, items, lines, total_utility, positive_utility, first_time, last_time, customers, levels"


class Line(NamedTuple):
    order_id: int
    sku: str
    name: str | None
    quantity: int
    price: Decimal
    sold_at: datetime
    customer: str | None
    store: str
    aisle: str
    shelf: str
    status: str
    touched: int  # Rises with each change.


class Shop:
    """Some items are renamed and moved now and then, and one shelf's name is in both aisles."""

    def __init__(self, rng, items=9):
        self.rng, self.orders, self.today = rng, {}, START
        self.items, self.places, self.clock, self.last_id = [f"i{n}" for n in range(items)], 0, 0, 0

    @property
    def lines(self):
        return [line for own in self.orders.values() for line in own]

    def line(self, like, sku, **values):
        rng, number = self.rng, int(sku[1:])
        self.clock += 1
        described = {
            "sku": sku,
            "name": rng.choice([f"Item {number}"] * 3 + [f"New item {number}", None] * (number % 2)),
            "aisle": "Food" if number % 3 or rng.random() < 0.4 else "Home",
            "shelf": "Other" if number < 3 else f"Shelf {number // 3}",
            "quantity": rng.randint(1, 4),
            "price": Decimal(rng.randint(1, 9 * 10**self.places)).scaleb(-self.places),
            "touched": self.clock,
        }
        return like._replace(**described | values)

    def sell(self, day=None):
        rng, self.last_id = self.rng, self.last_id + 1
        moment = datetime.combine(day or self.today, time(rng.randint(0, 23), rng.randint(0, 59)))
        customer = rng.choice([None, *(f"customer-{n}" for n in range(12))])
        store = rng.choice(["East"] * 9 + ["West"] * 9 + [f"Pop-up {self.today:%d}"])
        blank = Line(self.last_id, "", None, 0, 0, moment, customer, store, "", "", "paid", 0)
        skus = rng.sample(self.items, rng.randint(1, 4)) + self.items[:2] * (rng.random() < 0.3)
        skus += [f"i{100 + self.last_id}"] * (rng.random() < 0.1)
        self.orders[self.last_id] = [self.line(blank, sku) for sku in skus]
        return self.last_id

    def change(self, order_id, how):
        own, rng = self.orders[order_id], self.rng
        first = own[0]
        if how == "return":
            evening = datetime.combine(self.today, time(23, 59))
            own.append(self.line(first, first.sku, quantity=-first.quantity, price=first.price, sold_at=evening))
        elif how == "correct":
            own[0] = self.line(first, rng.choice([first.sku, rng.choice(self.items)]))
        elif how == "rename":
            own[0] = self.line(first, first.sku, quantity=first.quantity, price=first.price)
        elif how == "delete":
            del self.orders[order_id]
        else:
            self.clock += 1
            values = {
                "cancel": {"status": "cancelled"},
                "restore": {"status": "paid"},
                "backdate": {"sold_at": min(line.sold_at for line in own) - timedelta(rng.randint(1, 9))},
                "reassign": {"customer": "customer-0"},
            }[how]
            own[:] = [line._replace(**values, touched=self.clock) for line in own]

    def day_of(self, order_id):
        return min(line.sold_at for line in self.orders[order_id]).date()


def views(warehouse, name):
    queries = {view: f"SELECT * EXCLUDE (dataset) FROM mining.{view}" for view in VIEWS}
    queries["datasets"] = f"SELECT {FIGURES} FROM mining.datasets"
    queries = {view: f"{query} WHERE dataset = '{name}'" for view, query in queries.items()}
    queries |= {macro: f"FROM mining.{macro}('{name}', 30)" for macro in ("pair_twu", "utility_lists")}
    queries["score"] = f"FROM mining.score('{name}', ['i0', 'i1'])"
    return {view: warehouse.sql(f"{query} ORDER BY ALL") for view, query in queries.items()}


def comparable(records):
    """Doubles are worked out in the dataset's unit, which stays as fine as it ever had to be."""
    rows = [dataclasses.asdict(record) | {"run_id": None} for record in records]
    return [{k: pytest.approx(v, rel=1e-6) if isinstance(v, float) else v for k, v in row.items()} for row in rows]
