"""Commands with a damaged or read-only cache, and the limits that a container sets."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import COMMAND, WITHOUT_PRIVILEGE, cli, cli_json, write_csv
from skybasket.common import cache, machine


@pytest.fixture
def own_cache(on_disk):
    """The environment of a process whose cache is a warm copy."""
    on_disk.mine("paper")
    on_disk.rules("paper")
    shutil.copytree(cache.folder(), "cache", ignore=shutil.ignore_patterns("tmp*", "*.draft"))
    Path("tmp").mkdir()
    return os.environ | {"SKYBASKET_CACHE_DIR": os.path.abspath("cache"), "TMPDIR": os.path.abspath("tmp")}


def test_files_cut_short_are_made_again(own_cache):
    paths = [*Path("cache").glob("native-*.sort_keys"), *Path("cache").glob("store-*")]
    for path in paths:
        path.write_bytes(path.read_bytes()[:-3])
    done = cli("rules", "paper.csv", "--min-support", 3, "--db", "new.duckdb", env=own_cache)
    assert (len(paths) > 1, "confidence" in done.stdout, "Compiling" in done.stderr) == (True, True, True)
    assert "Compiling" not in cli("rules", "paper", env=own_cache).stderr


def test_after_compiling_ahead_no_run_compiles_even_if_the_cache_is_read_only(on_disk):
    """Portable code is found although this processor has none of its own."""
    Path("tmp").mkdir()
    settings = os.environ | {"SKYBASKET_CACHE_DIR": os.path.abspath("cache"), "TMPDIR": os.path.abspath("tmp")}
    assert cli_json("compile", "--portable", env=settings) == {"cache": os.path.abspath("cache")}
    Path("d.txt").write_text("1 2 3:6:1 2 3\n1 2:3:1 2\n")
    Path("t.txt").write_text("1,9\n2,9\n")
    write_csv("many.csv", [(t, t * i % 1009, 1) for t in range(1, 40_000) for i in range(1, 9)])
    runs = [
        "mine d.txt --taxonomy t.txt --level mixed --db new.duckdb", "mine paper --min-utility 20 --maximal",
        "mine paper --skyline --algorithm p-miner", "bundles paper", "rules paper --min-support 1",
        "explain paper a b", "mine many.csv --top-k 1",
    ]  # fmt: skip
    subprocess.run(["chmod", "-R", "a-w", "cache"], check=True)
    done = [
        subprocess.run([*WITHOUT_PRIVILEGE, *COMMAND, *line.split()], env=settings, capture_output=True, text=True)
        for line in [*runs, "compile"]
    ]
    subprocess.run(["chmod", "-R", "u+w", "cache"], check=True)
    assert [(one.returncode, "Compiling" in one.stderr) for one in done] == [(0, False)] * len(runs) + [(2, False)]
    assert "SKYBASKET_CACHE_DIR" in done[-1].stderr


CGROUPS = {
    "0::/pod/job": {
        "pod/cpu.max": "50000 100000",
        "pod/job/cpu.max": "max 100000",
        "pod/memory.max": "3000",
        "pod/memory.stat": "anon 1000\nfile 5",
        "pod/job/memory.max": "max",
    },
    "4:memory:/pod/job\n2:cpu,cpuacct:/pod/job": {
        "cpu,cpuacct/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/cpu.cfs_period_us": "100000",
        "cpu,cpuacct/pod/job/cpu.cfs_quota_us": "100000",
        "cpu,cpuacct/pod/job/cpu.cfs_period_us": "100000",
        "memory/pod/job/memory.limit_in_bytes": "3000",
        "memory/pod/job/memory.stat": "total_rss 1000",
    },
}


@pytest.mark.parametrize("membership", CGROUPS, ids=["version 2", "version 1"])
def test_limits_of_nested_cgroups(membership, monkeypatch):
    for name, content in {"cgroup": membership, **CGROUPS[membership]}.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content + "\n")
    monkeypatch.setattr(machine, "MEMBERSHIP", Path("cgroup"))
    monkeypatch.setattr(machine, "CGROUPS", Path())
    assert (machine.available_cores(), machine.available_memory()) == (1, 1800)


@pytest.mark.parametrize("status", [None, "VmRSS: 5 kB"], ids=["no /proc", "no peak in it"])
def test_peak_memory_is_known_without_linuxs_figure(status, monkeypatch):
    known = machine.peak_memory()
    if status:
        Path("status").write_text(status)
    monkeypatch.setattr(machine, "STATUS", Path("status"))
    assert machine.peak_memory() > known / 2  # So it is in bytes.
