"""The cache, and the limits that a container sets."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from helpers import COMMAND, WITHOUT_PRIVILEGE, cli
from skybasket.common import cache, machine


@pytest.fixture
def own_cache(on_disk):
    """The environment of a process whose cache is a warm copy."""
    on_disk.mine("paper")
    on_disk.rules("paper")
    shutil.copytree(cache.folder(), "cache", ignore=shutil.ignore_patterns("tmp*", "*.tmp.*"))
    Path("tmp").mkdir()
    return os.environ | {"SKYBASKET_CACHE_DIR": os.path.abspath("cache"), "TMPDIR": os.path.abspath("tmp")}


def test_files_cut_short_are_made_again(own_cache):
    """Those of rules, which compile soonest. Each has an index, and its code in another file."""
    for pattern, kept in (("*/antecedents*.nbc", 0), ("*/antecedents*.nbi", 40)):
        paths = list(Path("cache").glob(pattern))
        for path in paths:
            path.write_bytes(path.read_bytes()[:kept])
        done = cli("rules", "paper", "--min-support", 3, env=own_cache)
        assert (bool(paths), "confidence" in done.stdout, "Compiling" in done.stderr) == (True, True, True)
    assert "Compiling" not in cli("rules", "paper", env=own_cache).stderr


def test_a_read_only_cache_serves(own_cache):
    subprocess.run(["chmod", "-R", "a-w", "cache"], check=True)
    done = subprocess.run(
        [*WITHOUT_PRIVILEGE, *COMMAND, "mine", "paper"], env=own_cache, capture_output=True, text=True
    )
    subprocess.run(["chmod", "-R", "u+w", "cache"], check=True)
    assert (done.returncode, "Compiling" in done.stderr) == (0, False)


def test_each_kind_of_processor_has_its_own_kernels():
    def build(**variables):
        code = "from skybasket.engine.kernels import jit; print(jit._BUILD)"
        return subprocess.check_output([COMMAND[0], "-c", code], env=os.environ | variables)

    assert build() == build() != build(NUMBA_CPU_NAME="generic")


def test_line_ends_do_not_change_a_digest():
    Path("lf.py").write_bytes(b"a = 1\nb = 2\n")
    Path("crlf.py").write_bytes(b"a = 1\r\nb = 2\r\n")
    Path("other.py").write_bytes(b"a = 1\nb = 3\n")
    assert cache.digest([Path("lf.py")]) == cache.digest([Path("crlf.py")]) != cache.digest([Path("other.py")])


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
