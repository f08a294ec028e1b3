"""History, metadata, gates and what a user adds to a published table: in the file itself and on real servers."""

import json
import re
import uuid

import pytest
import sqlalchemy as sa

import skybasket
from helpers import PAPER_LINES, cli, write_csv, write_text
from servers import execute, new_database
from skybasket import InputError, SkybasketError
from skybasket.api.run import published
from skybasket.output.publishing.publication import MARK
from skybasket.spec.options import TargetOptions
from skybasket.store.servers import Server


class Place:
    def __init__(self, warehouse, url):
        self.warehouse, self.url = warehouse, url
        self.kind = sa.make_url(url).get_backend_name() if url else "here"

    def sql(self, *statements):
        if self.url:
            return execute(self.url, *statements)
        return [tuple(row.values()) for row in self.warehouse.sql("; ".join(statements))]

    def inspector(self):
        return sa.inspect(sa.create_engine(self.url, poolclass=sa.NullPool))

    def key(self, table):
        if self.url:
            return self.inspector().get_pk_constraint(table)["constrained_columns"]
        keys = "SELECT unnest(constraint_column_names) FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY'"
        return [name for (name,) in self.sql(f"{keys} AND table_name = '{table}'")]

    def indexes(self, table):
        if self.url:
            return [index["name"] for index in self.inspector().get_indexes(table)]
        return [name for (name,) in self.sql(f"SELECT index_name FROM duckdb_indexes() WHERE table_name = '{table}'")]

    def comment(self, table, text):
        if self.kind != "sqlite":
            self.sql(
                f"ALTER TABLE {table} COMMENT '{text}'"
                if self.kind == "mysql"
                else f"COMMENT ON TABLE {table} IS '{text}'"
            )

    def as_released(self, table):
        """Without a key, as 0.2.0 made it."""
        if self.kind == "sqlite":
            types = {one["name"]: one["type"] for one in self.inspector().get_columns(table)}
            names = [name for name in types if name != "rule_id"]
            columns = ", ".join(f"{name} {types[name]}" for name in names)
            self.sql(f"CREATE TABLE old ({columns}, CONSTRAINT published_by_skybasket_1 CHECK (run_id > 0))")
            self.sql(f"INSERT INTO old SELECT {', '.join(names)} FROM {table}")
        else:
            self.sql(f"CREATE TABLE old {'ENGINE InnoDB ' * (self.kind == 'mysql')}AS SELECT * FROM {table}")
            self.sql("ALTER TABLE old DROP COLUMN IF EXISTS rule_id")
            self.comment("old", MARK)
        self.sql(f"DROP TABLE {table}", f"ALTER TABLE old RENAME TO {table}")


@pytest.fixture(params=[None, "sqlite", "psycopg", "psycopg2", "mariadb"])
def place(request, warehouse):
    lines = [(*line, f"2025-0{line[0][1]}-01") for line in PAPER_LINES]
    warehouse.load(write_csv("paper.csv", lines, ("tid", "item", "utility", "day")))
    return Place(warehouse, request.param and new_database(request, request.param))


def test_history_adds_each_run_once_with_its_metadata(place):
    runs = [place.warehouse.mine("paper", top_k=k, run_name="best") for k in (1, 2)]
    options = {"history": True, "runs_table": "runs"}
    assert [run.publish("best", place.url, **options) for run in (*runs, runs[0])] == [True, True, False]
    assert place.sql("SELECT run_id, count(*) FROM best GROUP BY run_id ORDER BY run_id") == [(1, 1), (2, 2)]
    described = place.sql("SELECT run_id, name, dataset_version, pattern_count, parameters FROM runs ORDER BY run_id")
    assert [(*row[:4], json.loads(row[4])) for row in described] == [(k, "best", 1, k, {"top_k": k}) for k in (1, 2)]
    assert (place.key("best"), place.key("runs")) == (["run_id", "pattern_id"], ["run_id", "published_to"])


def test_a_table_of_runs_describes_what_its_tables_hold(place):
    place.warehouse.rules("paper", min_support=1).publish("rules", place.url, runs_table="runs")
    for k in (1, 2):
        place.warehouse.mine("paper", top_k=k).publish("best", place.url, runs_table="runs")
    assert place.sql("SELECT run_id, published_to FROM runs ORDER BY run_id") == [(1, "rules"), (3, "best")]
    assert place.key("rules") == ["run_id", "rule_id"]


def test_rows_and_metadata_are_published_together_or_not_at_all(place):
    place.warehouse.mine("paper", top_k=1).publish("best", place.url, runs_table="runs")
    place.sql("DELETE FROM runs", "CREATE UNIQUE INDEX once ON runs (dataset_version)")
    place.sql("INSERT INTO runs (run_id, published_to, dataset_version) VALUES (9, 'other', 1)")
    with pytest.raises(SkybasketError):
        place.warehouse.mine("paper", top_k=2).publish("best", place.url, runs_table="runs")
    assert place.sql("SELECT run_id FROM best") == [(1,)]


def test_gates(place):
    empty, two = (place.warehouse.mine("paper", min_utility=least) for least in (1000, 30))
    assert empty.publish("best", place.url)
    two.publish("best", place.url, min_rows=2)
    for run, options, message in ((empty, {}, "allow_empty=True"), (two, {"min_rows": 3}, "2 patterns, fewer than")):
        with pytest.raises(InputError, match=message):
            run.publish("best", place.url, **options)
    assert place.sql("SELECT count(*) FROM best") == [(2,)]
    empty.publish("best", place.url, allow_empty=True)
    assert place.sql("SELECT count(*) FROM best") == [(0,)]


def test_a_job_keeps_the_rows_of_a_newer_version(place):
    warehouse = place.warehouse
    old, old_items = warehouse.mine("paper", top_k=1), warehouse.items("paper")
    warehouse.delete("paper", transaction="T7")
    warehouse.mine("paper", top_k=2).publish("best", place.url)
    for _ in ("while that run is there", "and once it is pruned"):
        assert not old.publish("best", place.url, keep_newer=True)
        warehouse.mine("paper", top_k=3)
        warehouse.prune(keep=1, spare=[old])
    assert old.publish("best", place.url)

    warehouse.items("paper", table="figures", url=place.url)
    published(warehouse._database, old_items, TargetOptions("figures", place.url, keep_newer=True))
    assert place.sql("SELECT DISTINCT dataset_version FROM figures") == [(2,)]


def test_a_new_database_publishes_over_an_old_ones_rows_but_not_into_its_history(on_disk, url):
    for table in ("best", "best", "history"):
        on_disk.mine("paper").publish(table, url)
    run = skybasket.connect(":memory:").mine("paper.csv")
    assert run.publish("best", url, keep_newer=True)
    with pytest.raises(InputError, match="mixed up"):
        run.publish("history", url, history=True)
    run.publish("short history", url, history=True)
    other = skybasket.connect(":memory:").mine(write_text("tid,item,utility / 1,z,9"))
    with pytest.raises(InputError, match="mixed up"):
        other.publish("short history", url, history=True)


def test_what_a_user_has_added_stays(place):
    warehouse = place.warehouse
    warehouse.mine("paper", top_k=1).publish("best", place.url)
    place.sql(
        "ALTER TABLE best DROP COLUMN layer",
        "ALTER TABLE best ADD COLUMN team VARCHAR(9) DEFAULT 'web'",
        "CREATE INDEX by_support ON best (support)",
        "CREATE INDEX by_length ON best (length)",
    )
    place.comment("best", "Ask the web team")
    warehouse.mine("paper", skyline=True).publish("best", place.url)
    assert place.sql("SELECT DISTINCT run_id, layer, team FROM best") == [(2, 1, "web")]
    assert sorted(place.indexes("best")) == ["by_length", "by_support"]

    warehouse.rules("paper", min_support=1).publish("best", place.url, overwrite=True)
    assert place.sql("SELECT DISTINCT run_id, team FROM best WHERE consequent IS NOT NULL") == [(3, "web")]
    assert (place.indexes("best"), place.key("best")) == (["by_support"], ["run_id", "rule_id"])
    assert warehouse.rules("paper", min_support=2).publish("best", place.url)


def test_a_table_that_the_user_prepared_is_taken_over_once(place):
    place.sql(
        "CREATE TABLE best (support INTEGER, utility INTEGER, note VARCHAR(9))", "CREATE INDEX own ON best (support)"
    )
    run = place.warehouse.mine(write_text("tid,item,utility / 1,a,2.5"))
    assert run.publish("best", place.url, overwrite=True)
    assert run.publish("best", place.url)
    assert (place.sql("SELECT utility, note FROM best"), place.indexes("best")) == ([(2.5, None)], ["own"])
    place.sql("CREATE TABLE copied AS SELECT * FROM best")
    with pytest.raises(InputError, match="did not create it"):
        run.publish("copied", place.url)


@pytest.mark.parametrize("command", ["mine", "rules"])
def test_a_table_of_the_last_release_gains_its_key(place, command):
    runs = [getattr(place.warehouse, command)("paper", min_support=least) for least in (1, 2, 3)]
    runs[0].publish("best", place.url)
    place.as_released("best")
    runs[1].publish("best", place.url, history=True)
    assert place.sql("SELECT count(*) FROM best") == [(len(runs[0]) + len(runs[1]),)]
    runs[2].publish("best", place.url)
    assert (place.sql("SELECT count(*) FROM best"), len(place.key("best"))) == ([(len(runs[2]),)], 2)


def test_answers_that_are_no_runs(place):
    warehouse, target = place.warehouse, {"url": place.url}
    run = warehouse.mine("paper", top_k=2)
    for _ in range(2):
        found = {
            "figures": warehouse.items("paper", table="figures", **target),
            "months": run.track(table="months", **target),
            "scores": warehouse.backtest("paper", min_support=1, table="scores", **target),
        }
    for table, rows in found.items():
        assert (place.sql(f"SELECT count(*) FROM {table}"), place.key(table)) == ([(len(rows),)], ["row_id"])
    assert place.sql("SELECT item FROM figures ORDER BY row_id") == [(one.item,) for one in found["figures"]]
    with pytest.raises(InputError, match="holds items"):
        run.publish("figures", place.url)


@pytest.mark.parametrize("name", ["100% best", "a%%b", "{best}", "it's :best"])
def test_any_name(place, name):
    for k in (1, 2):
        place.warehouse.mine("paper", top_k=k).publish(name, place.url, runs_table=f"{name} runs")
    names = place.inspector().get_table_names() if place.url else [one for (one,) in place.sql("SHOW TABLES")]
    assert sorted(names) == [name, f"{name} runs"]


def test_the_cli_has_each_option(on_disk):
    on_disk.mine("paper", top_k=2, run_name="best")
    publish = ("publish", "best", "--table", "marts.best", "--history", "--runs-table", "marts.runs")
    assert ["Published" in cli(*publish).stdout for _ in range(2)] == [True, False]
    cli("publish", "--table", "marts.best", "--min-rows", "3", code=2)
    assert "Wrote 7 rows to marts.items" in cli("items", "paper", "--table", "marts.items").stderr
    assert "needs the table" in cli("items", "paper", "--url", "sqlite:///x.db", code=2).stderr


@pytest.fixture
def role(postgres_url):
    """One that is no superuser, and its URL."""
    name = f"role_{uuid.uuid4().hex}"
    execute(postgres_url, f"CREATE ROLE {name} LOGIN PASSWORD 'other-pw'", f"GRANT CREATE ON SCHEMA public TO {name}")
    return name, re.sub("//.*@", f"//{name}:other-pw@", postgres_url)


def test_postgres_grants_survive_any_publish(on_disk, postgres_url, role):
    name, url = role
    execute(postgres_url, "CREATE TABLE best (id INTEGER PRIMARY KEY)", f"GRANT SELECT ON best TO {name}")
    for run in (on_disk.mine("paper"), on_disk.rules("paper", min_support=1)):
        run.publish("best", postgres_url, overwrite=True)
        assert execute(url, "SELECT count(*) FROM best") == [(len(run),)]


@pytest.mark.filterwarnings("error:Column .* primary key")
def test_postgres_needs_no_owner_and_replicates(on_disk, postgres_url, role):
    name, url = role
    run = on_disk.rules("paper", min_support=1)
    run.publish("best", postgres_url)
    Place(on_disk, postgres_url).as_released("best")
    execute(postgres_url, f"GRANT SELECT, INSERT, DELETE ON best TO {name}")
    assert run.publish("best", url)
    execute(postgres_url, "CREATE PUBLICATION marts FOR ALL TABLES")
    for _ in range(2):
        assert run.publish("best", postgres_url)


def test_postgres_row_security_leaves_no_old_row(on_disk, postgres_url, role):
    on_disk.mine("paper", top_k=5).publish("best", role[1])
    execute(
        role[1],
        "ALTER TABLE best ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
        "CREATE POLICY short ON best USING (length = 1) WITH CHECK (true)",
    )
    with pytest.raises(InputError, match="empty"):
        on_disk.mine("paper", min_utility=1000).publish("best", role[1])
    on_disk.mine("paper", top_k=2).publish("best", role[1])
    assert execute(postgres_url, "SELECT run_id FROM best") == [(3,), (3,)]


def test_postgres_names_have_63_bytes(on_disk, postgres_url):
    run = on_disk.mine("paper")
    with pytest.raises(InputError, match="64 bytes"):
        run.publish("é" * 32, postgres_url)
    assert [run.publish("é" * 31 + "e", postgres_url) for _ in range(2)] == [True, True]


def test_mariadb_may_insist_on_a_key(on_disk, mariadb_url):
    execute(mariadb_url, "SET GLOBAL innodb_force_primary_key = ON")
    try:
        for run in (on_disk.mine("paper"), on_disk.rules("paper", min_support=1)):
            assert run.publish("best", mariadb_url, overwrite=True, runs_table="runs")
    finally:
        execute(mariadb_url, "SET GLOBAL innodb_force_primary_key = OFF")


@pytest.mark.parametrize(("name", "code"), [("NotFound", 2), ("ServiceUnavailable", 1), ("TooManyRequests", 1)])
def test_googles_own_errors_become_messages(name, code):
    exceptions = pytest.importorskip("google.api_core.exceptions")
    with (
        pytest.raises(SkybasketError, match="Could not publish") as error,
        Server("sqlite://", False).connect("publish"),
    ):
        raise getattr(exceptions, name)("refused")
    assert error.value.exit_code == code
