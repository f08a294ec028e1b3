"""The papers' worked example, figure by figure. U-Vertical's Fig. 4 prints TWU(g) as 10; it is 20."""

import numpy as np
import pytest

import oracle
from helpers import PAPER, PROFITS, write_csv
from skybasket.engine import papers
from skybasket.engine.goals import Threshold
from skybasket.engine.memory import Budget
from skybasket.engine.problem import Problem
from skybasket.engine.records import ITEM, LIMITS, Constraints, Lines, PairMap, blank

pytestmark = pytest.mark.quick

ORDER = "ecbad"
FIG_6 = {
    "e": [(2, 4, 14), (4, 4, 2), (5, 8, 14)],
    "c": [(1, 2, 7), (2, 3, 11), (3, 2, 9), (4, 2, 0), (6, 1, 11)],
    "b": [(1, 2, 5), (2, 2, 9), (5, 4, 10), (6, 8, 3)],
    "a": [(2, 4, 5), (3, 4, 5), (5, 5, 5), (6, 3, 0)],
    "d": [(1, 5, 0), (2, 5, 0), (3, 5, 0), (5, 5, 0), (7, 5, 0)],
}
FIG_7 = {
    "c": [(2, 7, 11), (4, 6, 0)],
    "b": [(2, 6, 9), (5, 12, 10)],
    "a": [(2, 8, 5), (5, 13, 5)],
    "d": [(2, 9, 0), (5, 13, 0)],
}


@pytest.fixture(autouse=True)
def paper(warehouse):
    lines = [(t, item, count) for t, row in PAPER.items() for item, count in row.items()]
    profits = write_csv("profits.csv", PROFITS.items(), ("item", "profit"))
    warehouse.load(write_csv("paper.csv", lines, ("transaction", "item", "quantity")), profits=profits)


def test_transaction_utilities_and_twus(connection):
    tus = connection.sql("SELECT utility FROM mining.transaction_utility WHERE dataset = 'paper' ORDER BY transaction")
    assert [tu for (tu,) in tus.fetchall()] == [10, 18, 11, 9, 22, 18, 10]
    twus = dict(connection.sql("SELECT item, twu FROM mining.item_twu WHERE dataset = 'paper'").fetchall())
    assert twus == {"a": 69, "b": 68, "c": 66, "d": 71, "e": 49, "f": 27, "g": 20}


def test_pair_twus_are_over_the_reorganized_transactions(connection):
    pairs = {row[:2]: row[2:] for row in connection.sql("FROM mining.pair_twu('paper', 30)").fetchall()}
    assert pairs["c", "e"] == (2, 13, 24)
    assert sorted(pairs) == [(a, b) for a in "abcde" for b in "abcde" if a < b]
    assert connection.sql(
        "SELECT twu FROM mining.pair_twu('paper', 0) WHERE item_a = 'c' AND item_b = 'e'"
    ).fetchall() == [(27,)]


def test_utility_lists_in_sql(connection):
    query = (
        "SELECT item, transaction[2]::INTEGER, utility, remaining_utility FROM mining.utility_lists('paper', 30) "
        "ORDER BY rank, 2"
    )
    assert connection.sql(query).fetchall() == [(item, *element) for item in ORDER for element in FIG_6[item]]


def test_utility_lists_and_their_joins_in_the_engine():
    def listed(stack, count):
        elements = list(zip(stack.tids, stack.elements["iutil"], stack.elements["rutil"], strict=True))
        return {ORDER[one["rank"]]: elements[one["start"] : one["stop"]] for one in stack.lists[:count]}

    items, tids, utilities = zip(
        *((rank, tid, own) for rank, item in enumerate(ORDER) for tid, own, _ in FIG_6[item]), strict=True
    )
    order = np.arange(5, dtype=np.int32)
    task = papers.utility_lists(Lines(np.array(items, np.int32), np.array(tids, np.int32), np.array(utilities)), order)
    assert listed(task.root, 5) == FIG_6

    # Search below e alone, for one step, with a map in which e has every partner.
    pairs = PairMap(np.array([0, 4, 4, 4, 4, 4]), order[1:], np.full(4, 2, np.int32), np.full(4, 99))
    constraints = Constraints(blank(LIMITS, min_length=1, max_length=9), np.zeros(5, ITEM))
    worker = papers.JoiningWorker(np.zeros(1, np.int64), Budget(10**6))
    worker.attach(Problem(Threshold(30, None, None), constraints, order[:0], None, order, None, pairs), task)
    task.cursor[0], worker.state["time_slice"] = 4, 1
    while not worker.state["depth"]:
        worker.advance()
    assert listed(worker.stack, 4) == FIG_7


@pytest.mark.parametrize("algorithm", ["auto", "u-vertical"])
def test_high_utility_itemsets(warehouse, algorithm):
    run = warehouse.mine("paper", min_utility=30, algorithm=algorithm)
    assert oracle.found(run) == [(tuple("abde"), 37, 2, None), (tuple("ade"), 31, 2, None)]
    assert run.metadata["pair_twu_source"] == "sql"
    assert warehouse.mine("paper", min_utility=31, algorithm=algorithm).pattern_count == 2
    assert warehouse.mine("paper", min_utility="31.000001", algorithm=algorithm).pattern_count == 1


@pytest.mark.parametrize("algorithm", ["auto", "p-miner"])
def test_skyline(warehouse, algorithm):
    run = warehouse.mine("paper", skyline=True, algorithm=algorithm)
    assert oracle.found(run) == [(tuple("abde"), 37, 2, 1), (tuple("ad"), 28, 3, 1), (tuple("d"), 25, 5, 1)]


def test_each_strategy_records_what_it_pruned(warehouse):
    run = warehouse.mine("paper", min_utility=30, algorithm="u-vertical").metadata
    assert min(run["joins"], run["pruned_by_bound"], run["pruned_by_pairs"]) > 0


def test_pair_twus_come_from_sql_exactly_when_the_join_fits(warehouse):
    rows = warehouse.mine("paper", min_utility=30).metadata["pair_join_rows"]
    assert rows == 3 + 10 + 3 + 1 + 6 + 3
    assert warehouse.mine("paper", min_utility=30, pair_budget=rows).metadata["pair_twu_source"] == "sql"
    assert warehouse.mine("paper", min_utility=30, pair_budget=rows - 1).metadata["pair_twu_source"] == "engine"
