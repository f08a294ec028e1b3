"""Every scope gives the answer of a dataset that was loaded with only its lines."""

import datetime
import random
from collections import defaultdict
from dataclasses import astuple, replace
from pathlib import Path

import pytest

import oracle
from helpers import SEEDS, cli, write_csv, write_text
from skybasket import InputError

HEADER = ("transaction", "item", "utility", "date", "store", "channel", "aisle", "shelf")
START = datetime.datetime(2024, 12, 20)
PERIODS = {
    "week": lambda time: "{}-W{:02}".format(*time.isocalendar()[:2]),
    "month": lambda time: f"{time:%Y-%m}",
    "quarter": lambda time: f"{time.year}-Q{(time.month + 2) // 3}",
    "year": lambda time: str(time.year),
}


def random_shop(rng, kind):
    """Lines with context. Times lie at the very ends of days, and an order's later lines may pass midnight."""
    lines = [line for prefix in "tuv" for line in oracle.random_lines(rng, kind, prefix)]
    shelves = [("Food", "Tins"), ("Food", "Jars"), ("Food", ""), ("Home", "Soap"), ("", "")]
    paths = {item: rng.choice(shelves) for item in sorted({line[1] for line in lines})}
    orders, rows = {}, []
    for transaction, item, utility in lines:
        time = START + datetime.timedelta(rng.choice((0, 9, 10, 11, 12, 43, 101, 102)), rng.choice((0, 86_399)))
        is_first = transaction not in orders
        orders.setdefault(transaction, (time, rng.choice(("East", "West", "")), rng.choice(("web", "a=b"))))
        time, *groups = orders[transaction]
        rows.append(
            (transaction, item, utility, time + datetime.timedelta(0, 0 if is_first else 2), *groups, *paths[item])
        )
    rng.shuffle(rows)
    return rows, orders, paths


def random_scope(rng, orders):
    days = sorted({time.date() for time, *_ in orders.values()})
    since, until = sorted(rng.choices(days, k=2))
    store, channel = rng.choice(list(orders.values()))[1:]
    choices = [
        [{}, {"since": since}, {"until": str(until)}, {"since": str(since), "until": until},
         {"last": "2d"}, {"last": "13w"}],
        [{}, {}, {"only": f"store={store}"}, {"only": [f"Store={store}", f"channel={channel}"]}],
        [{}, {}, {"only": {"store": sorted({order[1] for order in orders.values()})[:2]}}],
        [{}, {"by": rng.choice(list(PERIODS))}, {"by": "store"}, {"by": ["channel", "month"]}, {"per_group": True}],
        [{}, {"level": "aisle"}, {"level": "Shelf"}],
    ]  # fmt: skip
    return {name: value for options in choices for name, value in rng.choice(options).items()}


def lines_of(rows, orders, paths, scope):
    """By group, straight from the definitions."""
    newest, only, groups = max(time for time, *_ in orders.values()).date(), scope.get("only", []), defaultdict(list)
    if isinstance(only, dict):
        wanted = only
    else:
        wanted = {
            text.split("=")[0].lower(): [text.split("=", 1)[1]] for text in ([only] if isinstance(only, str) else only)
        }
    by = ["store", "channel"] if scope.get("per_group") else scope.get("by", [])
    for transaction, item, utility, *_ in rows:
        time, store, channel = orders[transaction]
        values = {"store": store, "channel": channel} | {name: period(time) for name, period in PERIODS.items()}
        if (
            str(scope.get("since", "")) <= str(time.date()) <= str(scope.get("until", "9"))
            and (newest - time.date()).days < {"2d": 2, "13w": 91, None: 999}[scope.get("last")]
            and all(values[name] in allowed for name, allowed in wanted.items())
        ):
            level = {"aisle": paths[item][0], "Shelf": paths[item][1], None: ""}[scope.get("level")]
            key = " / ".join(values[name] or "(none)" for name in ([by] if isinstance(by, str) else by))
            groups[key or None].append((transaction, level or item, utility))
    return groups


def measured(run, group=None):
    return [astuple(one)[2:-1] for one in run.patterns(group=group)]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", ["mixed", "ties", "decimal"])
def test_a_scope_is_a_dataset_of_only_its_lines(warehouse, kind, seed):
    rng = random.Random(f"scope {kind} {seed}")
    rows, orders, paths = random_shop(rng, kind)
    warehouse.load(write_csv("d.csv", rows, HEADER), group=["store", "channel"], levels="aisle,shelf")
    for mode in ("threshold", "top-k", "skyline") * 2:
        scope = random_scope(rng, orders)
        if not (groups := lines_of(rows, orders, paths, scope)):
            with pytest.raises(InputError, match="No lines"):
                warehouse.mine("d", **scope)
            continue
        key = rng.choice(list(groups))
        own = groups[key]
        options = oracle.random_constraints(rng, own, oracle.random_mode(rng, own, mode))
        run = warehouse.mine("d", pair_budget=rng.choice((0, 10**6)), **scope, **options)
        for name, lines in groups.items():
            assert oracle.found(run, name) == oracle.answer(lines, **options), (scope, options)

        warehouse.load(write_csv("alone.csv", own), replace=True)
        assert measured(run, key) == measured(warehouse.mine("alone", **options)), (scope, options)
        listed = [astuple(one)[1:] for one in warehouse.items("d", **scope) if one.group_key == key]
        assert listed == [astuple(one)[1:] for one in warehouse.items("alone")], scope
        items = [rng.choice(own)[1], own[0][1]]
        whole = warehouse.explain("d", items, **scope)
        [explained] = [one for one in whole.groups or [whole] if one.group_key == key]
        assert replace(explained, dataset="alone", group_key=None) == warehouse.explain("alone", items), scope

        level = {"level": scope.pop("level", None)}
        tracked = scope if key else scope | {"by": "week"}
        groups = lines_of(rows, orders, paths, tracked | level)
        for point in run.track(limit=5, **tracked):
            baskets = oracle.merged(groups.get(point.value, []))
            holding = [basket for basket in baskets.values() if set(point.items) <= set(basket)]
            utility = sum(basket[item] for basket in holding for item in point.items)
            assert (point.transactions, point.support, point.utility) == (len(baskets), len(holding), utility)


SHOP = (
    "order id,item,utility,date,store,customer,aisle / 1,tea,2,2025-01-31,East,Ann-77,Drinks / "
    "1,bag,1,2025-01-31,East,Ann-77,Drinks / 1,jam,3,2025-01-31,East,Ann-77,Jars / "
    "2,tea,2,2025-03-01,West,Bob-88,Drinks / 2,jam,4,2025-03-01,West,Bob-88,Jars / 3,tea,9,,West,,Drinks"
)


@pytest.fixture
def shop(warehouse):
    warehouse.load(write_text(SHOP), group="store", levels="aisle")
    return warehouse


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"since": "2025-03-02"},
            'No lines .* left by since="2025-03-02". Its times run from 2025-01-31 to 2025-03-01',
        ),
        ({"only": "store=East", "since": "2025-02"}, 'No lines .* only="store=East"'),
        ({"only": "store=Wset"}, "leaves no lines.*Did you mean 'West'"),
        ({"only": "shop=East"}, "none named 'shop'.*group=COLUMN"),
        ({"only": "East"}, "a column and a value"),
        ({"by": "mnth"}, "Did you mean 'month'"),
        ({"by": "customer"}, "none named 'customer'"),
        ({"since": "01/02/2025"}, "whole day such as"),
        ({"until": "2025-02-30"}, "whole day such as"),
        ({"since": "2025-03-01", "until": "2025-02-01"}, "is after until="),
        ({"last": "3m"}, "days or weeks"),
        ({"last": "3d", "until": "2025-02-01"}, "newest day"),
        ({"level": "shelf"}, "one of: aisle, mixed"),
        ({"include": "Drinks"}, "another level"),
        ({"level": "mixed", "include": ["tea", "Drinks"]}, "no pattern holds both"),
        ({"level": "mixed", "include": "tea", "exclude": "Drinks"}, "removed by `exclude`"),
        ({"level": "mixed", "closed": True}, "closed=True cannot be honoured"),
        ({"level": "mixed", "maximal": True, "min_utility": 1}, "maximal=True cannot be honoured"),
        ({"level": "mixed", "min_utility": 1, "algorithm": "u-vertical"}, 'does not support level="mixed"'),
    ],
)
def test_a_scope_that_cannot_be_had_says_why(shop, options, message):
    with pytest.raises(InputError, match=message):
        shop.mine("d", **options)
    assert shop.runs() == []


def test_transactions_without_a_time_are_told_of(shop, caplog):
    assert [one.group_key for one in shop.mine("d", top_k=1, by="month").patterns()] == ["2025-01", "2025-03", "(none)"]
    with caplog.at_level("INFO"):
        assert shop.mine("d", top_k=1, since="2025-01").patterns()[0].utility == 11
    assert "1 transaction without a time" in caplog.text


def test_an_excluded_item_or_category_leaves_with_its_lines(shop):
    assert [(one.item, one.utility) for one in shop.items("d", level="aisle", exclude="bag")] == [
        ("Drinks", 13),
        ("Jars", 7),
    ]
    assert [(one.item, one.rest_utility) for one in shop.items("d", exclude="Drinks")] == [("jam", 0)]
    assert shop.explain("d", ["Drinks", "jam"], level="mixed").utility == 12


def test_two_periods_can_be_compared(shop):
    early, late = (shop.mine("d", top_k=1, **scope).run_id for scope in ({"until": "2025-01"}, {"since": "2025-02"}))
    rows = {tuple(row["items"]): row for row in shop.diff(early, late).patterns}
    assert [rows["jam", "tea"][f"utility_{side}"] for side in ("before", "after")] == [5, 6]
    assert rows["bag", "jam", "tea"]["change"] == "gone"
    for options in ({"level": "aisle"}, {"by": "month"}):
        with pytest.raises(InputError, match="differ in"):
            shop.diff(early, shop.mine("d", **options).run_id)


def test_customers_are_in_no_report_or_published_table():
    cli("load", write_text(SHOP), "--group", "store", "--levels", "aisle")
    cli("mine", "d", "--by", "month", "--level", "mixed")
    cli("report", "--output", "r.html")
    cli("publish", "--table", "best", "--url", "sqlite:///out.db")
    cli("export", "--output", "best.csv")
    cli("track", "--output", "track.csv")
    for name in ("r.html", "out.db", "best.csv", "track.csv"):
        content = Path(name).read_bytes()
        assert (b"Drinks" in content, b"Ann-77" in content, b"Bob-88" in content) == (True, False, False)
    assert "never" in cli("load", "d.csv", "--replace", "--customer", "customer", "--group", "customer", code=2).stderr
