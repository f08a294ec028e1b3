"""After any sequence of loads, syncs and deletions, a dataset is what a fresh load of the remaining lines gives."""

import copy
import random
from datetime import timedelta

import pytest

import oracle
import shop
from helpers import SEEDS, write_csv
from shop import HEADER, OPTIONS, Shop, comparable, views

CHANGES = ("return", "correct", "rename", "cancel", "restore", "backdate", "reassign", "delete")
QUESTIONS = [
    ("mine", {"min_utility": "4%"}),
    ("mine", {"min_utility": "4%", "algorithm": "u-vertical"}),
    ("mine", {"min_utility": "3%", "maximal": True}),
    ("mine", {"top_k": 15, "closed": True, "last": "5d"}),
    ("mine", {"top_k": 8, "level": "mixed", "per_group": True}),
    ("mine", {"skyline": True, "layers": 2, "level": "shelf"}),
    ("bundles", {"min_support": 2, "min_customers": 0, "min_lift": 1, "holdout": "20%"}),
    ("rules", {"min_support": 2, "max_length": 3}),
]


def answers(warehouse, name):
    runs = [getattr(warehouse, command)(name, **options) for command, options in QUESTIONS]
    found = [run.patterns() for run in runs]
    found += [warehouse.items(name), runs[0].track(by="week"), warehouse.recommend(name, ["i0"])]
    return [*found, warehouse.backtest(name, min_support=2)]


class Nights:
    """`held` is what the dataset should have been given of each order, by the rules and without any SQL."""

    def __init__(self, warehouse, connection, rng):
        self.warehouse, self.connection, self.rng = warehouse, connection, rng
        self.shop, self.held, self.seen = Shop(rng), {}, None

    def pass_a_day(self):
        store, rng = self.shop, self.rng
        store.today += timedelta(rng.choice([1, 1, 3]))
        store.places = rng.choice([0, 0, 1, 2, 3]) if self.held else 0
        for order_id in rng.sample(list(store.orders), min(5, len(store.orders))):
            store.change(order_id, rng.choice(CHANGES))
        for _ in range(14):
            store.sell()

    def sold(self):
        return {order_id: own for order_id, own in self.held.items() if own[0].status == "paid"}

    def load(self, order_ids, **options):
        """From a file, or from a table, whose rows the database picks out."""
        file = write_csv("batch.csv", [line for one in order_ids for line in self.shop.orders[one]], HEADER)
        options |= OPTIONS | {"name": "d", "transaction": "order_id"}
        if self.rng.random() < 0.5:
            return self.warehouse.load(file, **options)
        self.connection.execute(
            "CREATE OR REPLACE TABLE source AS FROM read_csv('batch.csv', types = {'price': 'DECIMAL(9, 3)'})"
        )
        return self.warehouse.load(table="source", **options)

    def take(self, order_ids):
        self.held |= {one: copy.copy(self.shop.orders[one]) for one in order_ids}

    def append(self):
        new = [one for one in self.shop.orders if one not in self.held]
        self.load(new, append=True)
        self.take(new)

    def upsert(self):
        some = [one for one in self.shop.orders if self.rng.random() < 0.7]
        self.load(some, upsert=True)
        self.take(some)

    def sync(self):
        orders, rng = self.shop.orders, self.rng
        days = {one: min(line.sold_at for line in own).date() for one, own in self.sold().items()}
        newest = max(days.values())
        start, since = rng.choice(
            [("3d", newest - timedelta(2)), (str(newest - timedelta(5)), newest - timedelta(5)), ("all", None)]
        )
        changed_at = rng.choice([None, "touched"])
        self.load(orders, sync=start, changed_at=changed_at)

        def is_read(line):
            has_changed = changed_at and (self.seen is None or line.touched >= self.seen)
            return not since or line.sold_at.date() >= since or has_changed

        in_window = [one for one, day in days.items() if not since or day >= since]
        self.held = {one: own for one, own in self.held.items() if one not in in_window}
        self.take([one for one, own in orders.items() if one in in_window or any(map(is_read, own))])
        if changed_at:
            self.seen = max(self.seen or 0, *(line.touched for line in self.shop.lines))

    def delete(self):
        sold, rng = self.sold(), self.rng
        before = shop.START + timedelta(rng.randint(0, (self.shop.today - shop.START).days // 2))
        named, customer = rng.sample(list(sold), 2), f"customer-{rng.randrange(12)}"
        gone = [
            one
            for one, own in sold.items()
            if one in named or own[0].customer == customer or min(line.sold_at for line in own).date() < before
        ]
        assert self.warehouse.delete("d", transaction=named, customer=customer, before=before).removed == len(gone)
        self.held = {one: own for one, own in self.held.items() if one not in gone}


@pytest.mark.parametrize("seed", SEEDS)
def test_any_sequence_of_changes_ends_as_a_fresh_load(warehouse, connection, seed):
    rng = random.Random(f"nights {seed}")
    nights = Nights(warehouse, connection, rng)
    nights.pass_a_day()
    nights.pass_a_day()
    steps = [nights.append, *rng.sample([nights.append, nights.upsert, nights.delete, *[nights.sync] * 2] * 2, 8)]
    first_run = None
    for step in steps:
        nights.pass_a_day()
        step()
        lines = [line for own in nights.sold().values() for line in own]
        warehouse.load(write_csv("fresh.csv", lines, HEADER), replace=True, transaction="order_id", **OPTIONS)

        ours, fresh = views(warehouse, "d"), views(warehouse, "fresh")
        for view in fresh:
            assert ours[view] == fresh[view], (step.__name__, view)
        for own, other in zip(answers(warehouse, "d"), answers(warehouse, "fresh"), strict=True):
            assert comparable(own) == comparable(other), step.__name__
        amounts = [(line.order_id, line.sku, line.quantity * line.price) for line in lines]
        assert oracle.found(warehouse.mine("d", top_k=10)) == oracle.answer(amounts, top_k=10)

        first_run = first_run or warehouse.run(1).patterns()
        assert warehouse.run(1).patterns() == first_run

    log = warehouse.loads("d")
    assert len(log) == len(steps)
    assert sum(row["added"] - row["removed"] for row in log) == len(nights.sold()) == log[0]["transactions"]
