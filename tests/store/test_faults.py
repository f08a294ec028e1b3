"""What happens in pipelines, with real processes: locks, signals, kills and full disks."""

import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import sqlalchemy as sa

import skybasket
import victims
from helpers import (
    COMMAND,
    PAPER_LINES,
    ROOT,
    WITHOUT_PRIVILEGE,
    cli,
    cli_json,
    dense_lines,
    plain_duckdb,
    query,
    start,
    stored_lines,
    wait_until,
    write_csv,
)
from servers import execute

DB = "warehouse.duckdb"


@pytest.fixture
def dense(on_disk):
    on_disk.load(write_csv("dense.csv", dense_lines(3000, 90)))
    return on_disk


def workspaces():
    return list(Path().glob(f"{DB}.work-*"))


@contextmanager
def searching(warehouse, command=("mine", "dense", "--top-k", "5", "--min-length", "12")):
    """A process in the middle of a search that would take hours."""
    before = len(warehouse.runs())
    with start(*command) as process:
        try:
            wait_until(lambda: len(warehouse.runs()) > before)
            yield process
        finally:
            process.kill()


@contextmanager
def holding(path):
    code = "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield holder


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_marks_the_run_interrupted(dense, number):
    with searching(dense) as process:
        assert query(DB, "SELECT status FROM mining.runs") == [("running",)]  # The file is free meanwhile.
        process.send_signal(number)
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (130, False)
    assert (query(DB, "SELECT status FROM mining.runs"), workspaces()) == ([("interrupted",)], [])


def test_a_search_for_bundles_frees_the_file_and_can_be_interrupted(on_disk):
    """All sets of twelve in a kit of eighty tie."""
    rng = random.Random(1)
    on_disk.load([list(range(80))] * 40 + [rng.sample(range(80, 400), 80) for _ in range(400)], "kit")
    on_disk.bundles("kit", max_length=2)  # The kernels are cached from here on.
    with searching(on_disk, ("bundles", "kit", "--max-length", "12")) as process:
        time.sleep(2)
        assert query(DB, "SELECT status FROM mining.runs WHERE run_id = 2") == [("running",)]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (130, False)
    assert (on_disk.run(2).status, query(DB, "FROM mining.bundles WHERE run_id = 2"), workspaces()) == (
        "interrupted", [], [],
    )  # fmt: skip


def test_a_search_for_rules_frees_the_file_and_can_be_interrupted(dense):
    """Hardly any rule is that confident, so the limit on their number is never reached."""
    dense.rules("dense")  # The kernels are cached from here on.
    with searching(dense, ("rules", "dense", "--max-length", "8", "--min-confidence", "1")) as process:
        assert query(DB, "SELECT status FROM mining.runs WHERE run_id = 2") == [("running",)]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), "Traceback" in process.stderr.read()) == (130, False)
    assert (dense.run(2).status, query(DB, "FROM mining.rules WHERE run_id = 2"), workspaces()) == (
        "interrupted",
        [],
        [],
    )


SIGNAL_AT = """
import os, signal, sys, threading, weakref
import skybasket.cli

def watch(frame, event, _):
    name = frame.f_code.co_name
    if not sent and ({place}):
        sent.append(name)
        send(os.getpid(), signal.SIGINT)

def from_a_finalizer(*arguments):
    weakref.finalize(set(), os.kill, *arguments)

send, sent = os.kill, []
sys.setprofile(watch)
threading.setprofile(watch)
try:
    {program}
except KeyboardInterrupt:
    sys.exit(130)
"""
BY_CLI = "skybasket.cli.main()"
BY_API = f"skybasket.connect('{DB}').mine('dense', top_k=5, min_length=12)"
AWKWARD_MOMENTS = {
    "loading machine code": ("name == 'add_object_file'", BY_API),
    "DuckDB's import": ("frame.f_code.co_filename.endswith('enum.py') and '_duckdb' in sys.modules", BY_CLI),
    "a callback from DuckDB": ("name == '__arrow_c_schema__'", BY_API),
    "a finalizer": ("name == 'plan_items'", f"send = from_a_finalizer; {BY_CLI}"),
    "recording the run": ("name == 'insert' and event == 'return'", BY_CLI),
    "locking a folder": ("name == '_lock'", BY_CLI),
    "removing a folder": ("name == 'rmtree'", BY_CLI),
}


@pytest.mark.parametrize("moment", AWKWARD_MOMENTS)
def test_a_signal_at_an_awkward_moment_ends_the_run_cleanly(dense, moment):
    dense.mine("paper")  # The kernels are cached from here on.
    place, program = AWKWARD_MOMENTS[moment]
    command = [sys.executable, "-c", SIGNAL_AT.format(place=place, program=program)]
    command += ["mine", "dense", "--top-k", "5", "--min-length", "12"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, ended.stderr.replace("Interrupted.\n", "")) == (130, "")
    assert (query(DB, "FROM mining.runs WHERE status IN ('running', 'failed')"), workspaces()) == ([], [])


def test_an_interrupt_just_after_opening_lets_the_file_go(on_disk):
    def interrupt(frame, event, _):
        if event == "return" and frame.f_code.co_name == "_attach":
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            on_disk.mine("paper")
    finally:
        sys.setprofile(None)
    cli("mine", "paper", "--lock-timeout", "0")
    assert on_disk.mine("paper").status == "succeeded"


def test_a_file_attached_elsewhere_in_the_process_is_explained(on_disk, connection):
    connection.execute(f"ATTACH '{DB}' AS mine")
    with pytest.raises(skybasket.InputError, match="Pass that connection"):
        on_disk.mine("paper")


def test_the_next_writer_clears_up_after_a_kill_and_spares_the_living(dense):
    with searching(dense):
        with searching(dense) as victim:
            victim.kill()
        assert len(workspaces()) == 2
        cli("mine", "paper")
        assert [run.status for run in dense.runs()] == ["succeeded", "interrupted", "running"]
        assert len(workspaces()) == 1


def test_a_locked_file_is_waited_for_then_reported(on_disk):
    with holding(DB) as holder:
        assert f"PID {holder.pid}" in cli("datasets", "--lock-timeout", "0.3", code=1).stderr
        waiting = start("mine", "paper")
        assert "Waiting up to 60 s" in wait_until(
            lambda: (line := waiting.stderr.readline()).startswith("Wait") and line
        )
    waiting.communicate()
    assert waiting.returncode == 0


def test_a_finished_search_waits_for_a_busy_file_and_ignores_a_replacement(on_disk):
    warehouse, holders = skybasket.connect(DB, lock_timeout=1), []

    def meanwhile(activity, _):
        if activity.startswith("Preparing"):
            cli("load", write_csv("new.csv", [(1, "z", 1)]), "--name", "paper", "--replace")
        if activity.startswith("Storing"):
            code = f"import duckdb, time; c = duckdb.connect('{DB}'); print(flush=True); time.sleep(2)"
            holders.append(subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE))
            holders[0].stdout.readline()

    warehouse.progress = meanwhile
    run = warehouse.mine("paper", min_utility=30)
    holders[0].communicate()
    assert ([p.items for p in run.patterns()], run.metadata["dataset_version"]) == (
        [list("abde"), list("ade")],
        1,
    )


def test_runs_started_together_all_succeed():
    write_csv("paper.csv", PAPER_LINES)
    processes = [start("mine", "paper.csv", "--top-k", k) for k in (1, 2, 3, 4)]
    assert [(process.communicate()[1], process.returncode)[1] for process in processes] == [0] * 4
    assert query(DB, "SELECT count(DISTINCT run_id), count(*) FROM mining.patterns") == [(4, 10)]


def test_a_full_disk_loses_nothing(dense):
    def limited(size):
        def before_start():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return before_start

    dense.mine(write_csv("wide.csv", [(1, i, i + 1) for i in range(21)]), top_k=2)
    write_csv("large.csv", dense_lines(9000, 90, seed=2))
    for command, size in [
        ("mine wide --min-utility 1", 100),
        ("mine wide --min-utility 1", 10**7),
        ("load large.csv --name paper --replace", 10**5),
    ]:
        assert "whole or not at all" in cli(*command.split(), code=1, preexec_fn=limited(size)).stderr
    assert stored_lines(dense, "paper") == sorted(PAPER_LINES)
    assert query(DB, "SELECT count(*) FROM mining.stored_patterns") == [(2,)]
    assert (cli_json("mine", "paper")["status"], workspaces()) == ("succeeded", [])


def test_a_read_only_file_can_be_read_but_not_written(on_disk):
    on_disk.mine("paper")
    Path(DB).chmod(0o444)
    command = [*WITHOUT_PRIVILEGE, *COMMAND]
    assert "a + b" in subprocess.run([*command, "show"], capture_output=True, text=True).stdout
    done = subprocess.run([*command, "mine", "paper"], capture_output=True, text=True)
    assert (done.returncode, "read-only" in done.stderr) == (1, True)


def test_a_database_in_a_read_only_folder_can_be_published_from(on_disk):
    on_disk.mine("paper", top_k=2)
    Path("sealed").mkdir()
    shutil.copy(DB, "sealed")
    Path("sealed").chmod(0o555)
    command, db = [*WITHOUT_PRIVILEGE, *COMMAND], ["--db", f"sealed/{DB}"]
    subprocess.run([*command, "publish", "--table", "best", "--url", "sqlite:///shop.db", *db], check=True)
    assert sqlite3.connect("shop.db").execute("SELECT count(*) FROM best").fetchall() == [(2,)]
    done = subprocess.run([*command, "mine", "paper", *db], capture_output=True, text=True)
    assert (done.returncode, "sealed is read-only" in done.stderr) == (1, True)


@pytest.mark.parametrize("name", ["paper.csv", "empty.duckdb", "sqlite.db"])
def test_a_file_that_is_not_duckdb_is_left_alone(name):
    write_csv("paper.csv", PAPER_LINES)
    Path("empty.duckdb").touch()
    sqlite3.connect("sqlite.db").execute("CREATE TABLE t (x)").connection.close()
    content = Path(name).read_bytes()
    assert "not a DuckDB database" in cli("load", "paper.csv", "--db", name, code=2).stderr
    assert Path(name).read_bytes() == content


@pytest.mark.parametrize("step", ["load", "mining", "write-back", "publish"])
def test_kills_at_random_moments(on_disk, step):
    """Each of four steps is killed at 25 seeded moments between its start and the time that it usually ends."""
    large, rng = dense_lines(1500, 60), random.Random(step)
    write_csv("large.csv", large)
    on_disk.mine("paper", min_utility=30).publish("best")
    on_disk.mine(write_csv("wide.csv", [(1, i, 1) for i in range(17)]), min_utility=1)
    shutil.copy(DB, "pristine")
    duration, kills = None, 0
    for _ in range(26):
        shutil.copy("pristine", DB)
        if duration is None:
            duration = victims.seconds_for(step)
        else:
            kills += victims.kill(step, rng.uniform(0, duration))

        assert query(DB, "SELECT count(*) FROM mining.lines WHERE dataset = 'paper'")[0][0] in (
            len(PAPER_LINES),
            len(large),
        )
        assert query(DB, "SELECT count(*) FROM best")[0][0] in (2, 2**17 - 1)
        stored = dict(query(DB, "SELECT run_id, count(*) FROM mining.stored_patterns GROUP BY run_id"))
        assert stored == dict(query(DB, "SELECT run_id, pattern_count FROM mining.runs WHERE status = 'succeeded'"))
        assert stored in ({1: 2, 2: 2**17 - 1}, {1: 2, 2: 2**17 - 1, 3: 2**17 - 1})
        on_disk.prune(keep=9)
        assert (query(DB, "FROM mining.runs WHERE status = 'running'"), workspaces()) == ([], [])
    assert kills


@pytest.mark.parametrize("step", victims.CHANGES)
def test_a_change_that_is_killed_leaves_the_old_state_or_the_new(step):
    def orders(path, numbers, price):
        rows = [(n, i, price + n % 2, f"2025-03-{n % 28 + 1:02}", f"c{n % 7}") for n in numbers for i in range(20)]
        return write_csv(path, rows, ("tid", "item", "utility", "day", "customer"))

    def state():
        tables = (
            "SELECT count(*), sum(hash(line)) FROM mining.lines AS line",
            "SELECT version, transactions, total_utility FROM mining.datasets",
            "SELECT version, removed FROM mining.loads",
            "FROM mining.patterns",
            "FROM best",
        )
        with plain_duckdb(DB, read_only=True) as connection:
            return [connection.sql(f"{sql} ORDER BY ALL").fetchall() for sql in tables]

    warehouse, rng = skybasket.connect(DB), random.Random(step)
    warehouse.mine(orders("d.csv", range(3000), 1), top_k=3, max_length=2).publish("best")
    orders("changed.csv", range(200, 3200), 2)
    shutil.copy(DB, "pristine")
    old = state()
    duration = victims.seconds_for(step)
    new, kills = state(), 0
    assert (new == old) == (step == "compact")
    for share in range(15):
        shutil.copy("pristine", DB)
        kills += victims.kill(step, duration * (share + rng.random()) / 15)
        assert state() in (old, new)
        victims.CHANGES["delete"](warehouse)  # The next writer finds it sound, and clears up.
        assert (workspaces(), Path(f"{DB}.wal").exists()) == ([], False)
    assert kills


def test_nothing_that_is_written_during_a_compaction_is_lost(on_disk):
    compact = f"import skybasket\nfor _ in range(6): skybasket.connect('{DB}').compact()"
    with subprocess.Popen([sys.executable, "-c", compact]) as one, start("compact") as other:
        on_disk.sql("CREATE TABLE IF NOT EXISTS log (n INTEGER)")
        written = 0
        while one.poll() is None:
            on_disk.sql(f"INSERT INTO log VALUES ({written})")
            written += 1
            time.sleep(0.02)
    assert (one.returncode, other.returncode, query(DB, "SELECT count(*) FROM log")) == (0, 0, [(written,)])


def test_exit_codes_say_whether_to_try_again(postgres_url):
    execute(postgres_url, "CREATE TABLE t AS SELECT 1 AS tid, 1 AS item, 1 AS utility")
    with closing(sqlite3.connect("shop.db")) as shop, sa.create_engine(postgres_url).begin() as server:
        shop.executescript("CREATE TABLE t (tid, item, utility); BEGIN EXCLUSIVE")
        server.exec_driver_sql("LOCK TABLE t")
        for url in ("sqlite:///shop.db?timeout=0", f"{postgres_url}?options=-c lock_timeout=1"):
            assert "lock" in cli("load", "--table", "t", "--url", url, code=1).stderr
    cli(
        "load",
        "--query",
        "SELECT tid, item, 1 / (utility - 1) AS utility FROM t",
        "--name",
        "d",
        "--url",
        postgres_url,
        code=2,
    )
    cli("mine", write_csv("paper.csv", PAPER_LINES))
    assert "schema" in cli("publish", "--table", "typo.best", "--url", postgres_url, code=2).stderr


@pytest.mark.parametrize("command", ["runs", "datasets", "loads", "prune --keep 1"])
def test_a_mistyped_database_is_not_taken_for_an_empty_one(command):
    assert "no database typo.duckdb" in cli(*command.split(), "--db", "typo.duckdb", code=2).stderr


def test_an_upgrade_that_is_killed_leaves_the_old_format_or_the_new():
    with plain_duckdb("pristine") as connection:
        connection.execute((ROOT / "tests/fixtures/store_0001.sql").read_text())
        connection.execute("INSERT INTO mining.stored_transactions SELECT 9, range, range, 0 FROM range(300000)")

    def state():
        with plain_duckdb(DB) as connection:  # As any DuckDB client would find it.
            columns = "SELECT table_name, column_name FROM duckdb_columns() WHERE schema_name = 'mining' ORDER BY ALL"
            rows = ("FROM mining.alembic_version", "FROM mining.patterns", "FROM mining.runs", "FROM mining.lines")
            return [connection.sql(sql).fetchall() for sql in (columns, *(f"{sql} ORDER BY ALL" for sql in rows))]

    shutil.copy("pristine", DB)
    old, rng, new, seen = state(), random.Random(1), None, Counter()
    for _ in range(31):
        shutil.copy("pristine", DB)
        if new is None:
            duration = victims.seconds_for("upgrade")
        else:
            victims.kill("upgrade", rng.uniform(0, 1.2 * duration))
        found = state()
        new = new or found
        assert found in (old, new)
        seen[found == old] += 1
        skybasket.connect(DB).migrate()
        assert state() == new != old
    assert seen[True]


def test_the_log_of_a_deleted_database_is_not_replayed_into_a_new_one():
    Path("gone.duckdb.wal").write_bytes(b"left by a killed process")
    file = write_csv("d.csv", [(1, "a", 1)])
    assert "gone.duckdb.wal" in cli("load", file, "--db", "gone.duckdb", code=2).stderr
    assert [path.name for path in Path().glob("gone*")] == ["gone.duckdb.wal"]
