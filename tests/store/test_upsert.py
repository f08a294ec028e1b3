"""A transaction that has changed replaces its stored self."""

import random

import pytest

import oracle
from helpers import stored_lines, write_csv, write_text
from skybasket import InputError

HEADER = ("tid", "item", "utility", "date", "customer", "store", "aisle")


def everything(warehouse, name):
    queries = (
        "SELECT COLUMNS('transactions|items|lines|utility$|time|customers') FROM mining.datasets",
        *(
            f"SELECT * EXCLUDE (dataset) FROM mining.{view}"
            for view in ("lines", "transactions", "item_categories", "categories")
        ),
    )
    return [warehouse.sql(f"{query} WHERE dataset = '{name}' ORDER BY ALL") for query in queries]


@pytest.mark.parametrize("seed", range(4))
def test_upserts_end_as_one_load_of_the_latest_versions(warehouse, seed):
    rng, latest = random.Random(f"upsert {seed}"), {}
    for kind in ("ordinary", "ties", "decimal", "mixed"):
        batch = {}
        for tid, item, utility in oracle.random_lines(rng, kind):
            context = (f"2025-03-{rng.randint(1, 28):02}", rng.choice(("A", "B", "")), rng.choice(("East", f"S{tid}")))
            own = batch.setdefault(tid, [])
            own.append((tid, item, utility, *(own[0][3:6] if own else context), f"aisle {len(item)}"))
        batch = {tid: latest[tid] if tid in latest and rng.random() < 0.4 else own for tid, own in batch.items()}
        options = {"transaction": "tid", "group": "store", "levels": "aisle"}
        file = write_csv("d.csv", [line for own in batch.values() for line in own], HEADER)
        summary = warehouse.load(file, upsert=True, **options)
        assert summary.transactions_replaced == sum(latest.get(tid, own) != own for tid, own in batch.items())
        assert not warehouse.load(file, upsert=True, **options).changed

        latest |= batch
        lines = [line for own in latest.values() for line in own]
        warehouse.load(write_csv("once.csv", lines, HEADER), replace=True, **options)
        assert everything(warehouse, "d") == everything(warehouse, "once")
        assert oracle.found(warehouse.mine("d", top_k=30)) == oracle.answer(lines, top_k=30)
        assert (
            warehouse.diff(
                *(warehouse.mine(name, per_group=True, level="mixed").run_id for name in ("d", "once"))
            ).patterns
            == []
        )


@pytest.mark.quick
def test_a_corrected_receipt(warehouse):
    warehouse.load(write_text("tid,item,utility,date / 1,a,5,2025-01-01 / 1,b,1,2025-01-01 / 2,c,4,2025-01-02"))
    before = warehouse.mine("d", top_k=1)
    patterns = before.patterns()
    write_text("tid,item,utility / 1,a,2")
    with pytest.raises(InputError, match="upsert=True"):
        warehouse.load("d.csv", append=True)
    assert "Replaced 1 transaction" in str(summary := warehouse.load("d.csv", upsert=True))
    assert (summary.version, summary.items, summary.transactions_without_time) == (2, 2, 0)
    after = warehouse.mine("d", top_k=1, reuse=True)
    assert (after.reused, before.patterns()) == (False, patterns)
    # What c earned in the first run's lines can no longer be counted.
    changes = {row["items"][0]: row for row in warehouse.diff(before.run_id, after.run_id).patterns}
    assert (changes["a"]["change"], changes["c"]["utility_before"]) == ("gone", None)


def test_an_append_keeps_a_stored_time(warehouse):
    warehouse.load(write_text("tid,item,utility,date / 1,a,5,2025-01-01"))
    write_text("tid,item,utility,date / 1,a,5,2025-02-01")
    assert "--upsert would change" in str(warehouse.load("d.csv", append=True))
    assert warehouse.load("d.csv", upsert=True).last_time.month == 2


def test_of_several_files_the_last_one_counts(warehouse):
    texts = ("0,a,1 / 1,a,1 / 1,b,1 / 2,a,1", "2,b,2 / 3,a,3", "4,a,4 / 1,a,7")  # Order 2 is only cut in two.
    files = [write_text(f"tid,item,utility / {text}", f"{at}.csv") for at, text in enumerate(texts)]
    assert [warehouse.load(files, "d", upsert=True).changed for _ in range(2)] == [True, False]
    assert stored_lines(warehouse, "d")[1:] == [
        ("1", "a", 7),
        ("2", "a", 1),
        ("2", "b", 2),
        ("3", "a", 3),
        ("4", "a", 4),
    ]


def test_numbers_that_restart_replace_nothing(warehouse):
    files = [
        write_csv(f"{day}.csv", [(tid, f"i{day}", 1, f"2025-01-0{day}") for tid in range(5)], HEADER[:4])
        for day in (1, 2)
    ]
    with pytest.raises(InputError, match="numbers restart"):
        warehouse.load(files, "d", upsert=True)
    warehouse.load(files[0], "d")
    with pytest.raises(InputError, match="another day"):
        warehouse.load(files[1], "d", upsert=True)
    assert warehouse.load(files[1], "d", upsert=True, transaction="tid").transactions_replaced == 5


def test_a_correction_with_a_bad_row_replaces_nothing(warehouse):
    warehouse.load(write_text("tid,item,utility / 1,a,2 / 1,b,9"))
    summary = warehouse.load(write_text("tid,item,utility / 1,c,2 / 1,b,oops / 2,a,1"), upsert=True, skip_bad_rows=True)
    assert (stored_lines(warehouse, "d"), summary.items) == ([("1", "a", 2), ("1", "b", 9), ("2", "a", 1)], 2)
    assert "Did not replace 1 transaction" in str(summary)


def test_a_batch_may_not_lengthen_the_key(warehouse):
    warehouse.load(write_text("tid,item,utility,store / 1,a,2,East"))
    with pytest.raises(InputError, match="key of one part"):
        warehouse.load("d.csv", append=True, transaction=["store", "tid"])
