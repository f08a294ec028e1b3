"""What a user sees of a search that would never end, and how it is ended."""

import logging
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

import skybasket
from helpers import COMMAND, cli, cli_json, dense_lines, query, start, wait_until, write_csv
from skybasket import SkybasketError
from skybasket.common.background import meanwhile
from skybasket.mining import runner, watch
from skybasket.store import connector


@pytest.fixture
def endless():
    warehouse = skybasket.connect("warehouse.duckdb")
    warehouse.load(write_csv("d.csv", dense_lines(2000, 90)))
    return warehouse


def test_a_time_limit_fails_the_run_and_stores_nothing(endless):
    done = cli("mine", "d", "--time-limit", 0.5, code=1)
    assert "time limit of 0.5 s" in done.stderr
    assert "--min-support 10" in done.stderr
    assert [(run["status"], run["pattern_count"]) for run in cli_json("runs")] == [("failed", None)]
    assert query("warehouse.duckdb", "SELECT count(*) FROM mining.stored_patterns") == [(0,)]


@pytest.mark.parametrize("search", ["mine", "bundles", "rules", "backtest"])
def test_every_search_has_a_time_limit_that_changes_no_answer(warehouse, search):
    lines = [(*line, f"2025-01-{1 + line[0] % 28:02}") for line in dense_lines(60, 6)]
    warehouse.load(write_csv("d.csv", lines, ("transaction", "item", "utility", "date")))
    run = getattr(warehouse, search)
    with pytest.raises(SkybasketError, match="raise `time_limit`"):
        run("d", time_limit=0)
    assert len(run("d", time_limit=10**30)) == len(run("d"))
    assert not any("time_limit" in one.metadata["parameters"] for one in warehouse.runs())


def test_a_time_limit_interrupts_a_query_and_leaves_the_connection_usable(warehouse):
    """The self-join has 20 billion rows."""
    warehouse.load(write_csv("d.csv", [(t, item, 1) for t in range(10) for item in range(64_000)]))
    with pytest.raises(SkybasketError, match="time limit"):
        warehouse.mine("d", pair_budget=10**12, time_limit=1)
    assert [run.status for run in warehouse.runs()] == ["failed"]


def test_a_time_limit_spares_the_callers_transaction(warehouse, connection):
    connection.execute("BEGIN; CREATE TABLE mine AS SELECT 1")
    with pytest.raises(SkybasketError, match="time limit"):
        warehouse.mine(write_csv("d.csv", dense_lines(50, 5)), time_limit=0)
    assert connection.execute("COMMIT; FROM mine").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("options", "hint"),
    [({}, "add --min-support 10"), ({"min_support": 3}, "add --max-length 4"),
     ({"min_support": 3, "max_length": 30}, "raise --min-support from 3")],
)  # fmt: skip
def test_a_long_search_says_once_what_would_narrow_it(endless, monkeypatch, caplog, options, hint):
    monkeypatch.setattr(watch, "LONG_SECONDS", 0)
    with caplog.at_level(logging.INFO, "skybasket"), pytest.raises(SkybasketError):
        endless.mine("d", time_limit=2, **options)
    assert [hint in message for message in caplog.messages if "long search" in message] == [True]


@pytest.mark.parametrize("threads", [1, 3])
def test_progress_moves_and_is_not_complete_early(endless, threads):
    seen = {}

    def follow(activity, done):
        if "tried" in activity:
            seen[activity] = done
        if len(seen) == 8:
            raise KeyboardInterrupt

    endless.progress = follow
    with pytest.raises(KeyboardInterrupt):
        endless.mine("d", threads=threads)
    assert all(0 <= done < 0.99 for done in seen.values())


def test_the_command_lets_the_file_go_during_a_search(endless):
    def is_running():
        done = subprocess.run([*COMMAND, "runs"], capture_output=True, text=True, check=True)
        return "running" in done.stdout

    with start("mine", "d") as process:
        wait_until(is_running)
        process.terminate()
        process.communicate()
    assert process.returncode == 130


def test_waiting_for_the_file_is_no_part_of_the_time_limit(on_disk):
    hold = "import duckdb, time; c = duckdb.connect('warehouse.duckdb'); print(flush=True); time.sleep(4)"
    on_disk.mine("paper")
    with subprocess.Popen([COMMAND[0], "-c", hold], stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert on_disk.mine("paper", time_limit=3).status == "succeeded"


def test_a_lingering_file_is_let_go_while_kernels_compile(on_disk, monkeypatch):
    listed = []
    monkeypatch.setattr(runner, "load_kernels", lambda *_: listed.append(cli_json("runs")[0]["status"]))
    with on_disk.lingering():
        on_disk.mine("paper")
    assert listed[0] == "running"


def test_calls_that_linger_see_each_other_and_leave_nothing(on_disk):
    with on_disk.lingering():
        first = on_disk.mine("paper", top_k=3)
        assert on_disk.sql("SELECT count(*) AS left FROM duckdb_tables() WHERE temporary") == [{"left": 0}]
        on_disk.sql("CREATE TABLE mine AS SELECT 1 AS one")
        assert [one.items for one in on_disk.mine("paper", top_k=3).patterns()] == [
            one.items for one in first.patterns()
        ]
    assert cli_json("sql", "FROM mine") == [{"one": 1}]


def test_a_load_reaches_the_file_while_its_lines_are_searched():
    warehouse, lines = skybasket.connect("warehouse.duckdb"), dense_lines(2000, 10)
    with warehouse.lingering():
        run = warehouse.mine(write_csv("d.csv", lines), top_k=3)
        assert sum(log.stat().st_size for log in Path().glob("*.wal")) < len(lines)
    stored = query("warehouse.duckdb", "SELECT count(*), sum(utility) FROM mining.lines")
    assert stored == [(len(lines), sum(line[2] for line in lines))]
    assert len(run.patterns()) == 3


def test_ctrl_c_does_not_close_duckdb_under_a_checkpoint(on_disk, monkeypatch):
    resumed = threading.Event()

    def interrupted(checkpoint):
        def slowly():
            time.sleep(0.5)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.5)
            resumed.set()
            checkpoint()

        return meanwhile(slowly)

    monkeypatch.setattr(connector, "meanwhile", interrupted)
    with pytest.raises(KeyboardInterrupt), on_disk.lingering():
        on_disk.mine(write_csv("d.csv", dense_lines(20, 5)))
    assert resumed.is_set()
    assert on_disk.runs()[0].status == "interrupted"
