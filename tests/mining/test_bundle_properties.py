"""Bundles of seeded random shops, compared with brute force; and baskets in which there is nothing to find."""

import csv
import datetime
import io
import itertools
import random

import pytest

import bundle_oracle
from bundle_oracle import close, found, random_shop
from helpers import SEEDS, cramp, each_kind, write_csv
from skybasket.engine import bundles, excess, roots
from skybasket.example.groceries import BUNDLES, write_example

HEADER = ("transaction", "item", "utility", "customer", "date", "category", "region")
each_shop = each_kind(SEEDS[::2])


class Loaded:
    def __init__(self, warehouse, name, kind, seed, regions=("east",)):
        self.rng = rng = random.Random(f"{name} {kind} {seed}")
        self.regions = {region: random_shop(rng, kind, region) for region in regions}
        self.lines = [line for own in self.regions.values() for line in own]
        names, self.items = (sorted({line[at] for line in self.lines}) for at in (0, 1))
        regulars = rng.choice((0, 6, 40))
        self.customers = {
            name: f"c{rng.randrange(regulars)}" if regulars and rng.random() < 0.95 else "" for name in names
        }
        self.days = {name: datetime.date(2025, 1, 1) + datetime.timedelta(rng.randrange(40)) for name in names}
        self.categories = {item: f"K{rng.randrange(25)}" for item in self.items if rng.random() < 0.9}
        rows = [
            (name, item, utility, self.customers[name], self.days[name], self.categories.get(item), region)
            for region, own in self.regions.items()
            for name, item, utility in own
        ]
        warehouse.load(write_csv("d.csv", rows, HEADER), levels="category", group="region")

    def options(self):
        rng = self.rng
        choices = {
            "top_k": rng.choice((1, 3, 50)),
            "min_support": rng.choice((1, 4, 25, "3%")),
            "max_length": rng.choice((2, 3, 4, 7)),
            "min_lift": rng.choice((1, 1.5, 2)),
            "min_customers": rng.choice((1, 7, 20)),
            "exclude": rng.sample(self.items, 2),
        }
        return {name: value for name, value in choices.items() if rng.random() < 0.4}

    def split(self, lines, holdout):
        names = sorted({line[0] for line in lines}, key=lambda name: (self.days[name], len(name), name))
        earlier = {name for name in names if str(self.days[name]) < holdout}
        if holdout.endswith("%"):
            earlier = set(names[: len(names) * (100 - int(holdout[:-1])) // 100])
        return [line for line in lines if line[0] in earlier], [line for line in lines if line[0] not in earlier]


def check(warehouse, monkeypatch, expected, **options):
    """Also with a pass for each bundle, each of them paused, split between threads and grown from the other root."""
    assert found(warehouse.bundles("d", threads=1, **options)) == expected, options
    with monkeypatch.context() as patch:
        cramp(patch)
        patch.setattr(bundles, "MOST_CANDIDATES", 1)
        patch.setattr(excess, "CHUNK", 2)
        patch.setattr(roots, "FEWEST_LINES", 1 + len(options) % 2 * 10**6)
        patch.setattr(roots, "DISTINCT_SHARE", 0)
        assert found(warehouse.bundles("d", threads=3, **options)) == expected, options


@each_shop
def test_bundles_are_those_of_the_definition(warehouse, monkeypatch, kind, seed):
    shop = Loaded(warehouse, "bundles", kind, seed)
    assert kind == "losses" or bundle_oracle.bundles(shop.lines)
    for options in ({}, shop.options(), shop.options()):
        check(warehouse, monkeypatch, bundle_oracle.bundles(shop.lines, shop.customers, **options), **options)


@each_shop
def test_with_items_included_and_across_categories(warehouse, monkeypatch, kind, seed):
    shop = Loaded(warehouse, "include", kind, seed)
    options = shop.options()
    expected = bundle_oracle.bundles(shop.lines, shop.customers, shop.categories, **options)
    check(warehouse, monkeypatch, expected, across="category", **options)

    plain = bundle_oracle.bundles(shop.lines, min_customers=1)
    linked = max((items + add_ons for items, add_ons, *_ in plain), key=len, default=shop.items)
    for count in range(1, min(len(linked), 3) + 1):
        options = {"include": shop.rng.sample(linked, count), "max_length": shop.rng.choice((3, 5))}
        check(warehouse, monkeypatch, bundle_oracle.bundles(shop.lines, shop.customers, **options), **options)


@each_shop
def test_groups_levels_and_holdouts_are_as_if_loaded_alone(warehouse, kind, seed):
    shop = Loaded(warehouse, "scopes", kind, seed, regions=("east", "west"))
    options, holdout = shop.options(), shop.rng.choice(("30%", "15%", "2025-01-29"))
    run = warehouse.bundles("d", per_group=True, holdout=holdout, threads=2, **options)
    for region, lines in shop.regions.items():
        earlier, later = shop.split(lines, holdout)
        assert found(run, region) == bundle_oracle.bundles(earlier, shop.customers, later=later, **options), options

    rolled = [
        (name, shop.categories.get(item, item), utility)
        for name, item, utility in shop.regions["west"]
        if shop.days[name].day > 4 or shop.days[name].month > 1
    ]
    run = warehouse.bundles("d", level="category", only="region=west", since="2025-01-05", min_lift=1)
    assert found(run) == bundle_oracle.bundles(rolled, shop.customers, min_lift=1)


@pytest.mark.parametrize("seed", SEEDS)
def test_explain_gives_any_itemset_its_expected_support(warehouse, seed):
    shop = Loaded(warehouse, "explain", "mixed", seed, regions=("east", "west"))
    gone, *items = shop.rng.sample(shop.items, len(shop.items))
    baskets = bundle_oracle.baskets_of(shop.lines, [gone])
    for length in (2, 3, 5, 9):
        itemset = tuple(shop.rng.sample(sorted(max(baskets.values(), key=len)) if length > 3 else items, length))
        explained = warehouse.explain("d", itemset, exclude=gone, by="region")
        for one, lines in zip([explained, *explained.groups], [shop.lines, *shop.regions.values()], strict=True):
            expected = bundle_oracle.Shop(bundle_oracle.baskets_of(lines, [gone])).expected(itemset)
            assert one.expected_support == close(float(expected))
            assert one.p_value == close(bundle_oracle.poisson_tail(one.support, expected))
            assert not expected or one.adjusted_lift == close(float(one.support / expected))


def example_baskets(orders):
    text = io.StringIO()
    write_example(text, orders)
    rows = list(csv.reader(text.getvalue().splitlines()[2:]))
    return [[row[4] for row in order] for _, order in itertools.groupby(rows, key=lambda row: row[0])]


def uneven_baskets(rng):
    """Large baskets have everything, so plain lift would find bundles everywhere."""
    items, weights = [f"i{number}" for number in range(60)], [1 / (rank + 2) for rank in range(60)]
    return [sorted(set(rng.choices(items, weights, k=int(rng.paretovariate(1.1)) % 70 + 1))) for _ in range(1200)]


@pytest.mark.parametrize("source", ["example", "uneven"])
def test_swapped_baskets_seldom_give_a_bundle(warehouse, source):
    rng, runs = random.Random(source), 60
    baskets = example_baskets(1200) if source == "example" else uneven_baskets(rng)
    rows = []
    for run in range(runs):
        baskets = bundle_oracle.swapped(baskets, rng, rounds=3 if run else 20)
        rows += [(f"{run}-{number}", item, 1, run) for number, basket in enumerate(baskets) for item in basket]
    warehouse.load(write_csv("d.csv", rows, ("transaction", "item", "utility", "trial")), group="trial")
    run = warehouse.bundles("d", per_group=True)
    assert run.metadata["details"]["frequent_pairs"] > 100 * runs
    assert len({one.group_key for one in run.patterns()}) <= 0.05 * runs


@pytest.mark.parametrize("seed", SEEDS)
def test_bundles_planted_in_swapped_baskets_are_found(warehouse, seed):
    rng = random.Random(f"planted {seed}")
    baskets = bundle_oracle.swapped(uneven_baskets(rng), rng)
    rare = rng.sample([f"i{number}" for number in range(10, 60)], 9)
    planted = [rare[:2], rare[2:5], rare[5:]]
    for members in planted:
        for basket in rng.sample(baskets, 70):
            basket += [item for item in members if item not in basket]
    warehouse.load(baskets, "d")
    assert sorted(sorted(one.items + one.add_ons) for one in warehouse.bundles("d").patterns()) == sorted(
        map(sorted, planted)
    )


@pytest.mark.quick
def test_the_example_gives_exactly_its_six_bundles(warehouse):
    with open("groceries.csv", "w") as file:
        write_example(file)
    run = warehouse.bundles("groceries.csv", holdout="30%")
    assert sorted(sorted(one.labels + one.add_on_labels) for one in run.patterns()) == sorted(map(sorted, BUNDLES))
    assert all(one.holds for one in run.patterns())
