"""What a sync or an upsert does with each kind of night, good or bad."""

from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from helpers import cli, offers, stored_lines, write_text
from servers import execute
from skybasket import InputError, SkybasketError
from skybasket.common.sqltext import joined_key, key_parts
from skybasket.loading.sources import server_rows

HEADER = "order_id,sku,quantity,price,day"
OLD_ORDER = "1,tea,2,5,2025-03-01 / 1,jam,1,3,2025-03-01"
RECENT = "2,tea,1,5,2025-03-09 / 3,ham,1,9,2025-03-10"
LATE_RETURN = "1,tea,-1,5,2025-03-11"


def file(*parts, header=HEADER, path="d.csv"):
    return write_text(" / ".join([header, *parts]), path)


def ids(warehouse, name="d"):
    return sorted({line[0] for line in stored_lines(warehouse, name)})


def days_of_orders(first, last, a_day=15):
    return [f"{day}-{n},tea,1,5,2025-03-{day:02}" for day in range(first, last + 1) for n in range(a_day)]


@pytest.mark.quick
def test_a_late_return_has_its_order_read_whole(warehouse):
    warehouse.load(file(OLD_ORDER, RECENT), sync="3d")
    summary = warehouse.load(file(OLD_ORDER, "2,tea,1,5,2025-03-09", LATE_RETURN, "4,egg,1,2,2025-03-11"), sync="3d")
    assert stored_lines(warehouse, "d") == [("1", "jam", 3), ("1", "tea", 5), ("2", "tea", 5), ("4", "egg", 2)]
    assert "of the transactions from 2025-03-08 on" in str(summary)
    assert not warehouse.load("d.csv", sync="3d").changed
    log = [(row["version"], row["mode"], row["added"], row["replaced"], row["removed"]) for row in warehouse.loads()]
    assert log == [(2, "sync", 0, 0, 0), (2, "sync", 1, 1, 1), (1, "create", 3, 0, 0)]


def test_earlier_days_are_left_alone_with_their_bad_rows(warehouse):
    warehouse.load(file(OLD_ORDER, "0,egg,1,1,2025-02-01", RECENT))
    assert not warehouse.load(file("1,tea,oops,5,2025-03-01", "9,new,1,1,2025-02-02", RECENT), sync="3d").changed
    assert warehouse.load(file(RECENT), sync="2025-03-01").transactions_removed == 1
    assert warehouse.load(file(RECENT), sync="all").transactions == 2


@pytest.mark.parametrize("mode", [{"upsert": True}, {"sync": "3d"}], ids=["upsert", "sync"])
@pytest.mark.parametrize(
    ("late", "options"),
    [
        (LATE_RETURN, {}),
        (LATE_RETURN, {"transaction": "order_id"}),
        (LATE_RETURN, {"where": "quantity > 0"}),
        (LATE_RETURN, {"count": True}),
        (f"{LATE_RETURN} / 1,ham,1,9,2025-03-11", {"transaction": "order_id"}),
        ("1,ham,1,9,2025-03-11", {}),
    ],
)
def test_an_order_is_never_replaced_by_its_late_lines(warehouse, mode, late, options):
    warehouse.load(file(OLD_ORDER, RECENT), **options)
    before = stored_lines(warehouse, "d")
    with pytest.raises(InputError, match=r"only the later lines.*'1'"):
        warehouse.load(file(RECENT, late), **mode, **options)
    assert stored_lines(warehouse, "d") == before
    assert warehouse.load("d.csv", force=True, **mode, **options).changed


@pytest.mark.parametrize(
    ("header", "first", "late"),
    [
        ("order_id,sku,margin,day", "1,tea,2,2025-03-01 / 1,jam,1,2025-03-01", "1,tea,-2,2025-03-02"),
        (HEADER, OLD_ORDER, "1,tea,-1,5,2025-03-01"),
        ("order_id,sku,quantity,price", "1,tea,2,5", "1,tea,-1,5"),
    ],
    ids=["no quantity", "the order's own day", "no times"],
)
def test_a_lone_return_is_known_in_other_forms(warehouse, header, first, late):
    warehouse.load(file(first, header=header))
    with pytest.raises(InputError, match="only the later lines"):
        warehouse.load(file(late, header=header), upsert=True)


def test_a_return_in_a_later_file_joins_its_order(warehouse):
    files = [file(OLD_ORDER, path="a.csv"), file(LATE_RETURN, path="b.csv")]
    for mode in ({"upsert": True}, {"sync": "3d"}):
        warehouse.load(files, "d", transaction="order_id", **mode)
        assert stored_lines(warehouse, "d") == [("1", "jam", 3), ("1", "tea", 5)]


@pytest.mark.parametrize("mode", [{"upsert": True}, {"sync": "30d"}], ids=["upsert", "sync"])
@pytest.mark.parametrize("options", [{}, {"where": "status = 'paid'"}], ids=["status", "where"])
def test_an_order_that_is_now_dropped_is_removed(warehouse, mode, options):
    def orders(*statuses, path="d.csv"):
        rows = (f"{at},{sku},1,5,2025-03-01,{status}" for at, status in enumerate(statuses) for sku in "ab")
        return file(*rows, header=f"{HEADER},status", path=path)

    warehouse.load(orders("paid", "paid"), **options)
    assert warehouse.load(orders("paid", "cancelled"), **mode, **options).transactions_removed == 1
    if "upsert" in mode:
        warehouse.load([orders("paid", "paid", path="a.csv"), orders("paid", "cancelled")], "d", **mode, **options)
        assert ids(warehouse) == ["0"]
    assert warehouse.load(orders("cancelled"), **mode, **options).transactions == 0
    with pytest.raises(InputError, match="no transactions left"):
        warehouse.mine("d")
    assert warehouse.load(orders("paid"), **mode, **options).transactions == 1


def test_a_half_loaded_source_stops_the_sync():
    cli("load", file(*days_of_orders(1, 9)), "--sync", "3d")
    stopped = cli("load", file(*days_of_orders(1, 7)), "--sync", "3d", code=1)
    assert "would remove 30 of the 45 transactions" in stopped.stderr
    assert "Removed 30 transactions" in cli("load", "d.csv", "--sync", "3d", "--force").stdout


def test_a_few_may_go_and_so_may_a_third(warehouse):
    warehouse.load(file(*days_of_orders(1, 9, a_day=25), "last,tea,1,5,2025-03-20"))
    assert warehouse.load(file(*days_of_orders(1, 9, a_day=25)), sync="3d").transactions_removed == 1
    assert warehouse.load(file(*days_of_orders(1, 8, a_day=25)), sync="3d").transactions_removed == 25


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_what_a_partly_loaded_source_lacked_comes_back_though_its_day_has_passed(warehouse, connection, suffix):
    def sync(rows):
        connection.execute(f"COPY (FROM '{file(*rows, path='rows.csv')}') TO 'd.{suffix}'")
        return warehouse.load(f"d.{suffix}", sync="3d")

    sync(days_of_orders(1, 9))
    for removed in (15, 0):  # The job is tried twice.
        assert sync(row for row in days_of_orders(1, 10) if not row.startswith("7-")).transactions_removed == removed
    assert sync([*days_of_orders(1, 11), "late,tea,1,5,2025-03-07"]).transactions == 165


@pytest.mark.parametrize(("first", "a_day"), [(7, 25), (1, 3)])
def test_a_file_of_fewer_days_than_the_sync_removes_none_before_them(warehouse, first, a_day):
    warehouse.load(file(*days_of_orders(first, 9, a_day)))
    with pytest.raises(InputError, match=r'starts on 2025-03-08.*sync="2025-03-08"'):
        warehouse.load(file(*days_of_orders(8, 10, a_day)), sync="3d")
    assert warehouse.load("d.csv", sync="2025-03-08").transactions == (11 - first) * a_day


def test_a_source_without_any_row_removes_not_even_a_few(warehouse):
    warehouse.load(file(*days_of_orders(1, 9, a_day=1)))
    with pytest.raises(SkybasketError, match="half loaded"):
        warehouse.load(file(), sync="3d")


def test_one_mistyped_date_does_not_have_all_others_expire(warehouse):
    options = {"sync": "3d", "keep_days": 90}
    warehouse.load(file(*days_of_orders(1, 9)), **options)
    with pytest.raises(InputError, match="keep only 1 transaction, up to 2025-11-03"):
        warehouse.load(file(*days_of_orders(1, 9), "x,tea,1,5,2025-11-03"), **options)
    assert warehouse.load(file(*days_of_orders(1, 9), "x,tea,1,5,2025-03-11"), **options).transactions == 136


def test_day_and_month_do_not_change_places_in_silence(warehouse):
    warehouse.load(file("1,tea,1,5,28/02/2025"))
    with pytest.raises(InputError, match='time_format="month-first"'):
        warehouse.load(file("2,tea,1,5,03/13/2025"), append=True)
    assert warehouse.load("d.csv", append=True, time_format="month-first").last_time == datetime(2025, 3, 13)


def test_a_time_that_the_source_has_lost_is_gone(warehouse):
    warehouse.load(file(RECENT))
    assert warehouse.load(file(RECENT.replace("2025-03-10", "")), sync="3d").transactions_without_time == 1


def test_an_order_keeps_its_time_when_the_line_that_has_it_is_dropped(warehouse):
    rows = "1,fee,1,5,2025-03-01,Ann / 1,tea,1,5,, / 2,tea,1,5,2025-03-02,Bo / 2,jam,1,5,,"
    summary = warehouse.load(file(rows, header=f"{HEADER},customer"), where="sku <> 'fee'")
    assert (summary.transactions_without_time, summary.customers) == (0, 2)


def test_a_small_batch_does_not_reopen_what_a_column_means(warehouse):
    warehouse.load(file("1,a,2,2,2025-03-01 / 2,a,1,2,2025-03-02 / 3,a,3,2,2025-03-02"))
    summary = warehouse.load(file("4,a,2,2,2025-03-03 / 5,a,1,1,2025-03-03"), append=True)
    assert (summary.total_utility, "grows with its quantity" in str(summary)) == (17, True)


def test_a_sync_of_all_days_leaves_one_meaning(warehouse):
    warehouse.load(file(RECENT))
    assert warehouse.load("d.csv", sync="all", utility="price * 100").utility_meaning == "revenue: price * 100"


def test_an_upsert_says_so_if_it_drops_an_order_for_one_of_its_lines(warehouse):
    header = f"{HEADER},status"
    warehouse.load(file("1,a,1,2,2025-03-01,paid / 1,b,1,2,2025-03-01,paid / 2,b,1,2,2025-03-01,paid", header=header))
    summary = warehouse.load(file("1,a,1,2,2025-03-01,cancelled", header=header), upsert=True)
    assert "lacks some of their lines: '1'" in str(summary)


def test_a_batch_merges_case_if_its_dataset_does(warehouse):
    warehouse.load(file(RECENT), merge_case=True)
    assert warehouse.load(file("4,TEA,1,5,2025-03-11"), append=True).items == 2


def test_a_day_in_the_future_is_not_the_newest(warehouse):
    future = f"9,egg,1,1,{date.today() + timedelta(400)}"
    assert "1 transaction dated after today, such as '9'" in str(warehouse.load(file(OLD_ORDER, RECENT, future)))
    assert {one.item for one in warehouse.items("d", last="2d")} == {"tea", "ham", "egg"}
    assert warehouse.load(file(OLD_ORDER, RECENT, future, "4,egg,1,2,2025-03-12"), sync="3d").transactions_added == 1
    assert warehouse.delete("d", keep_days=4).removed == 1
    warehouse.load(file(future), replace=True)
    assert len(warehouse.items("d", last="1d")) == 1


def test_a_change_from_the_future_hides_no_other(warehouse):
    def orders(price, touched):
        rows = (
            f"1,tea,1,{price},2025-01-01,{touched}",
            "2,jam,1,3,2025-03-01,2099-01-01",
            "3,a,1,1,2025-03-01,2025-03-01",
        )
        return file(*rows, header=f"{HEADER},updated_at")

    options = {"sync": "3d", "changed_at": "updated_at"}
    warehouse.load(orders(5, "2025-01-01 10:00:00"), **options)
    assert not warehouse.load(orders(6, "2025-02-28 23:59:59"), **options).changed
    assert warehouse.load(orders(7, "2025-03-01T01:00:00+01:00"), **options).transactions_replaced == 1
    with pytest.raises(InputError, match=r"needs numbers, or times.*'soon'"):
        warehouse.load(orders(7, "soon"), **options)


def test_changes_may_be_dated_as_the_orders_are(warehouse):
    def orders(price, touched):
        rows = f"1,tea,1,{price},14/01/2025,{touched} / 2,jam,1,3,01/03/2025,01/03/2025 10:00"
        return file(rows, header=f"{HEADER},updated_at")

    options = {"sync": "3d", "changed_at": "updated_at"}
    warehouse.load(orders(5, "14/01/2025 10:00"), **options)
    assert not warehouse.load(orders(6, "04/02/2025 10:00"), **options).changed
    assert warehouse.load(orders(7, "02/04/2025 10:00"), **options).transactions_replaced == 1


def test_an_order_without_a_time_is_not_missed(warehouse):
    warehouse.load(file(RECENT), sync="3d")
    assert warehouse.load(file(RECENT, "4,egg,1,2,"), sync="3d").transactions_without_time == 1


def test_an_order_with_a_bad_row_stays_until_that_is_mended(warehouse):
    warehouse.load(file(RECENT))
    for day in (10, 11):
        warehouse.load(
            file(RECENT.replace("ham,1", "ham,x"), f"{day},a,1,1,2025-03-{day}"), sync="3d", skip_bad_rows=True
        )
        assert ("3", "ham", 9) in stored_lines(warehouse, "d")
        assert warehouse.sql("SELECT transaction, value FROM mining.rejects") == [{"transaction": "3", "value": "x"}]
    warehouse.load(file(RECENT), sync="3d")
    assert warehouse.sql("FROM mining.rejects") == []


def test_days_that_are_written_in_other_ways(warehouse):
    warehouse.load(file("1,tea,1,5,01/03/2025", "2,tea,1,5,25/03/2025"), sync="3d")
    warehouse.load(file("1,tea,1,9,01/03/2025", "3,tea,1,5,02/04/2025"), sync="3d")
    assert stored_lines(warehouse, "d") == [("1", "tea", 5), ("3", "tea", 5)]
    options = {"time": "strptime(stamp, '%Y%j')", "transaction": ["till", "receipt"], "sync": "2d", "name": "e"}
    header = "till,receipt,sku,profit,stamp"
    warehouse.load(file("A,1,tea,1,2025001", "B,1,tea,1,2025009", header=header), **options)
    warehouse.load(file("A,1,tea,7,2025001", "A,2,tea,1,2025010", header=header), **options)
    assert stored_lines(warehouse, "e") == [("A / 1", "tea", 1), ("A / 2", "tea", 1)]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("order_id,sku,profit / 1,a,1", {"sync": "3d"}, "needs times"),
        ("order_id,sku,profit,day / 1,a,1,01/02/2025", {"sync": "3d"}, "needs times.*ambiguous"),
        ("1 2:3:1 2", {"sync": "all"}, "needs transaction ids"),
        (f"{HEADER} / {RECENT}", {"sync": "3"}, "such as 3d"),
        (f"{HEADER} / {RECENT}", {"sync": "3d", "upsert": True}, "contradict"),
        (f"{HEADER} / {RECENT}", {"changed_at": "day"}, "goes with `sync`"),
        (f"{HEADER} / {RECENT}", {"sync": "3d", "changed_at": "dy"}, "no column 'dy'"),
    ],
)
def test_what_cannot_be_synced_is_refused_on_the_first_night(warehouse, source, options, message):
    with pytest.raises(InputError, match=message):
        warehouse.load(write_text(source), **options)


@pytest.mark.parametrize("mode", [{"sync": "3d"}, {"sync": "all"}, {"refresh": True}], ids=str)
def test_keeping_days_leaves_a_retry_nothing_to_do(warehouse, mode):
    warehouse.load(file(OLD_ORDER, RECENT), keep_days=10, **mode)
    file(OLD_ORDER, RECENT, "4,egg,1,2,2025-03-11")
    assert [warehouse.load("d.csv", keep_days=10, **mode).changed for _ in range(2)] == [True, False]
    assert ids(warehouse) == ["2", "3", "4"]
    assert sum(row["removed"] for row in warehouse.loads() if row["mode"] == "delete") == ("sync" in mode)


MODES = [{"append": True}, {"upsert": True}, {"sync": "3d"}, {"refresh": True}]


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_a_new_column_never_changes_what_utility_is(warehouse, mode):
    warehouse.load(file("1,tea,10,2025-03-01", header="order_id,sku,sales,day"))
    file("1,tea,10,2025-03-01,2", "2,tea,10,2025-03-02,2", header="order_id,sku,sales,day,profit")
    assert warehouse.load("d.csv", **mode, **offers(warehouse, "d.csv", **mode)[0][0]).total_utility == 20


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize(
    ("header", "message"),
    [("order_id,sku,name,sales,wann,customer", "times"), ("order_id,sku,name,sales,day,wer", "customers")],
)
def test_a_renamed_column_is_not_lost_in_silence(warehouse, mode, header, message):
    warehouse.load(file("1,T,Tea,10,2025-03-01,Ann", header="order_id,sku,name,sales,day,customer"))
    file("1,T,Tea,10,2025-03-01,Ann", "2,T,Tea,10,2025-03-02,Ann", header=header)
    with pytest.raises(InputError, match=message):
        warehouse.load("d.csv", **mode)
    summary = warehouse.load("d.csv", time=header.split(",")[4], customer=header.split(",")[5], **mode)
    assert (summary.transactions, summary.transactions_without_time, summary.customers) == (2, 0, 1)


@pytest.mark.parametrize("mode", MODES, ids=str)
def test_no_other_column_steps_in_for_one_that_is_gone(warehouse, mode):
    warehouse.load(file("1,T,Tea,10,2025-03-01", header="order_id,sku,product_name,sales,day"))
    with pytest.raises(InputError, match="the item is 'sku', and now it would be 'product_name'"):
        warehouse.load(file("2,Tea,10,2025-03-02", header="order_id,product_name,sales,day"), **mode)
    renamed = file("1,T,10,2025-03-01,x", "2,T,10,2025-03-02,x", header="Order No,Product ID,Revenue,Order Date,remark")
    assert warehouse.load(renamed, **mode).total_utility == 20


@pytest.mark.parametrize("mode", MODES[:3], ids=str)
def test_a_batch_without_the_first_loads_where_stops(warehouse, mode):
    warehouse.load(file(RECENT), where="sku <> 'ham'")
    with pytest.raises(InputError, match="""loaded with where="sku <> 'ham'","""):
        warehouse.load("d.csv", **mode)
    assert warehouse.load("d.csv", where="true", **mode).transactions == 2


def test_a_date_that_becomes_a_partition_is_kept_or_missed_aloud(warehouse, connection):
    connection.execute(f"COPY (FROM '{file(RECENT)}') TO 'lake' (FORMAT parquet, PARTITION_BY day)")
    warehouse.load("d.csv", refresh=True)
    assert warehouse.load("lake", "d", refresh=True).last_time == datetime(2025, 3, 10)
    with pytest.raises(InputError, match="has times"):
        warehouse.load(sorted(Path("lake").rglob("*.parquet")), "d", refresh=True)


@pytest.mark.parametrize("parts", [("a", "b"), ("a / b", "c"), ('"x', "é /"), ("/ a", 'b"\n')])
def test_a_key_comes_apart_again(connection, parts):
    [(key,)] = connection.execute(f"SELECT {joined_key(['$1', '$2'])}", parts).fetchall()
    assert key_parts(key, 2) == parts


@pytest.fixture
def fetched(monkeypatch):
    """How many rows each load has fetched from its server."""
    counts, select = [], server_rows.ServerRows.select

    def counting(source, session, wants):
        table = session.temporary(select(source, session, wants))
        counts.append(session.value(f"SELECT count(*) FROM {table}"))
        return f"FROM {table}"

    monkeypatch.setattr(server_rows.ServerRows, "select", counting)
    return counts


@pytest.mark.parametrize("key", [["receipt"], ["till", "receipt"]], ids=["one part", "two parts"])
@pytest.mark.parametrize(
    "place", [{"table": "sold"}, {"query": "SELECT * FROM sold WHERE sku NOT LIKE '%x'"}], ids=["table", "query"]
)
def test_a_server_sends_only_what_changed(warehouse, url, fetched, key, place):
    rows = (f"({n}, 'O''{n % 2}%', 'tea', 5, '{date(2025, 1, 1) + timedelta(n)} 10:00:00', {n})" for n in range(100))
    execute(
        url,
        "CREATE TABLE sold (receipt INTEGER, till VARCHAR(9), sku VARCHAR(9), profit INTEGER, sold_at TIMESTAMP NULL, "
        "touched INTEGER)",
        f"INSERT INTO sold VALUES {', '.join(rows)}",
    )
    options = place | {"url": url, "transaction": key, "changed_at": "touched"}
    warehouse.load(name="d", sync="3d", **options)
    execute(
        url,
        "INSERT INTO sold SELECT receipt, till, sku, -2, '2025-04-11 09:00:00', 0 FROM sold WHERE receipt = 1",
        "UPDATE sold SET profit = 7, touched = 100 WHERE receipt = 2",
        "UPDATE sold SET sold_at = '2025-02-02 10:00:00' WHERE receipt = 97",
        "DELETE FROM sold WHERE receipt = 98",
    )
    summary = warehouse.load(name="d", sync="3d", **options)
    assert (summary.transactions_replaced, summary.transactions_removed) == (3, 1)
    assert fetched[-1] <= 6
    warehouse.load(name="fresh", sync="all", **options)
    assert stored_lines(warehouse, "d") == stored_lines(warehouse, "fresh")


def test_postgres_keys_and_zones_of_any_type(warehouse, postgres_url, fetched):
    execute(
        postgres_url,
        f"ALTER DATABASE {postgres_url.rpartition('/')[2]} SET TimeZone = 'America/Los_Angeles'",
        "CREATE TABLE sold AS SELECT md5(n::text)::uuid AS order_id, 'tea' AS sku, 5 AS profit, "
        "'2025-01-01 01:00+00'::timestamptz + n * interval '24 hours' AS sold_at "
        "FROM generate_series(0, 49) AS n",
    )
    options = {"table": "sold", "url": postgres_url, "sync": "2d"}
    warehouse.load(**options)
    execute(
        postgres_url,
        "INSERT INTO sold VALUES (gen_random_uuid(), 'jam', 1, '2025-02-18 00:30+00')",
        "UPDATE sold SET sold_at = '2024-01-01' WHERE order_id = md5('49')::uuid",
    )
    summary = warehouse.load(**options)
    assert (summary.transactions_added, summary.transactions_replaced, summary.transactions_removed) == (1, 1, 0)
    assert fetched[-1] <= 5
    assert "All rows were fetched" in str(warehouse.load(time="timezone('UTC', sold_at)", **options))


def test_a_row_without_an_id_is_not_passed_over_at_the_server(warehouse, url):
    execute(
        url,
        "CREATE TABLE t (tid INTEGER, sku TEXT, profit INTEGER, day DATE)",
        "INSERT INTO t VALUES (1, 'a', 1, '2025-03-01')",
    )
    warehouse.load(table="t", url=url, sync="3d")
    execute(url, "INSERT INTO t VALUES (NULL, 'a', 1, '2025-03-02')")
    with pytest.raises(InputError, match="has no id"):
        warehouse.load(table="t", url=url, sync="3d")


@pytest.mark.parametrize("mode", [{"sync": "3d"}, {"refresh": True}], ids=str)
def test_a_slow_load_does_not_undo_a_later_one(warehouse, monkeypatch, mode):
    url = f"sqlite:///{Path('shop.db').resolve()}"
    execute(url, "CREATE TABLE t AS SELECT 1 AS tid, 'a' AS sku, 1 AS profit, '2025-03-01' AS day")
    warehouse.load(table="t", url=url, **mode)
    fetch = server_rows.ServerRows.fetch

    def fetch_and_be_overtaken(source, wants):
        fetch(source, wants)
        monkeypatch.setattr(server_rows.ServerRows, "fetch", fetch)
        execute(url, "INSERT INTO t VALUES (2, 'a', 1, '2025-03-02')")
        warehouse.load(table="t", url=url, **mode)

    monkeypatch.setattr(server_rows.ServerRows, "fetch", fetch_and_be_overtaken)
    assert warehouse.load(table="t", url=url, **mode).transactions == 2
