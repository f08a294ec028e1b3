"""Any itemsets in any scope, against sums over the lines themselves."""

import json
import random
from collections import defaultdict
from decimal import Decimal as D

import pytest

import oracle
from helpers import SHARED, need, write_csv
from skybasket.analysis.evaluate import Itemset, evaluate
from skybasket.spec.options import ScopeOptions
from skybasket.store import datasets
from skybasket.store.scope import Scope
from skybasket.store.session import Session

SHOPS = ("east", "west")


def brute_force(lines, items):
    baskets = defaultdict(lambda: defaultdict(D))
    for transaction, item, utility, _ in lines:
        baskets[transaction][item] += D(str(utility))
    holding = [basket for basket in baskets.values() if set(items) <= set(basket)]
    parts = [sum(basket[item] for basket in holding) for item in items]
    return len(holding), sum(parts), parts


@pytest.mark.parametrize("kind", oracle.UTILITIES)
@pytest.mark.quick
def test_scores_match_brute_force_in_every_scope(warehouse, connection, kind):
    rng = random.Random(f"evaluate {kind}")
    lines = [(*line, shop) for shop in SHOPS for line in oracle.random_lines(rng, kind, shop)]
    rng.shuffle(lines)
    warehouse.load(write_csv("d.csv", lines, ("tid", "item", "utility", "shop")), group="shop")
    session = Session(connection)
    dataset, order = datasets.require(session, "d"), list(dict.fromkeys(line[0] for line in lines))
    known = sorted({line[1] for line in lines})
    for _ in range(12):
        first, only = rng.choice((None, rng.randint(1, len(order)))), rng.choice((None, None, *SHOPS))
        excluded, per_group = rng.sample(known, rng.randint(0, 1)), rng.random() < 0.5
        seen = [line for line in lines if line[0] in order[:first] and only in (None, line[3])]
        if not seen:
            continue
        earlier_run = first and {"dataset_next_tid": first}
        scope = Scope.asked(session, dataset, ScopeOptions(exclude=excluded, per_group=per_group), earlier_run, only)
        asked = [
            (rng.sample([*known, "unsold"], rng.randint(1, min(4, len(known)))), rng.choice((*SHOPS, "north")))
            for _ in range(40)
        ]
        itemsets = [
            Itemset(items, json.dumps({"shop": shop}, separators=",:") if per_group else None) for items, shop in asked
        ]
        assert evaluate(session, scope, itemsets) == [
            brute_force(
                [line for line in seen if line[1] not in excluded and (line[3] == shop or not per_group)], items
            )
            for items, shop in asked
        ]
        assert sum(group.transactions for group in scope.totals(session)) == len({line[0] for line in seen})
    assert evaluate(session, Scope(dataset), []) == []


def test_scores_match_a_large_search_of_real_data(warehouse, connection):
    need((SHARED / "data/journey_lines.parquet").exists(), "the reference data")
    run = warehouse.mine(
        SHARED / "data/journey_lines.parquet", top_k=100_000, min_length=2, min_support=2, max_length=4
    )
    patterns = run.patterns()
    with Session(connection) as session:
        scores = evaluate(session, Scope.seen_by(session, run.metadata), [Itemset(one.items) for one in patterns])
    assert [score[:2] for score in scores] == [(one.support, one.utility) for one in patterns]
    assert len(scores) == 100_000
