"""The property tests, with kernels built in other ways: as they ship, they check no index and cannot be stepped."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import CHECKED_SEED, GAVE_UP, NJIT_SEED, ROOT, cli
from skybasket.common import cache

pytestmark = pytest.mark.timeout(900)  # Each is a whole test run, and some must also compile.
FILES = [f"tests/mining/test_{kind}properties.py" for kind in ("", "bundle_", "rule_")]


def passes(*arguments, **variables):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    command += ["-W", "error::RuntimeWarning"]  # Such as numpy's of an overflow.
    done = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:3000]


def test_with_bounds_checks():
    passes(*FILES, "-m", "oracle", NUMBA_BOUNDSCHECK="1", SKYBASKET_TEST_ONLY_SEED=str(CHECKED_SEED))


def test_with_njit():
    others = ["tests/engine/test_native.py", "tests/loading/test_spmf.py"]
    cases = "oracle or a_kernel_writes or another_form or whole_numbers"
    passes(*FILES, *others, "-k", cases, SKYBASKET_KERNELS="njit", SKYBASKET_TEST_ONLY_SEED=str(NJIT_SEED))


def test_a_command_whose_compile_step_fails_gives_the_same_answer():
    cli("example")
    expected = cli("bundles", "groceries.csv", "--db", "native.duckdb").stdout
    shutil.copytree(cache.folder(), "cache", ignore=shutil.ignore_patterns("native-*", "tmp*", "*.draft"))
    program = "import sys, skybasket.cli; sys.executable = None; skybasket.cli.main()"
    settings = os.environ | {"SKYBASKET_CACHE_DIR": os.path.abspath("cache"), "SKYBASKET_KERNELS": "native"}
    command = [sys.executable, "-c", program, "bundles", "groceries.csv"]
    done = subprocess.run(command, env=settings, capture_output=True, text=True, check=True)
    assert done.stdout == expected
    assert done.stderr.count(GAVE_UP) == 1


def test_as_plain_python():
    """Huge utilities are where numpy's integers and Python's differ."""
    itemsets = "(every_mode or mixes or several_passes or across_levels) and (ties-0 or zeros-0 or huge-0)"
    cases = f"({itemsets}) or ((every_mode or holdouts or rules_are) and mixed-0)"
    passes(*FILES, "-k", cases, NUMBA_DISABLE_JIT="1")
