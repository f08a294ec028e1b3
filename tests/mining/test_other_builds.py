"""The property tests, with kernels built in other ways: as they ship, they check no index and cannot be stepped."""

import os
import subprocess
import sys

import pytest

from helpers import CHECKED_SEED, ROOT
from oracle import UTILITIES

pytestmark = pytest.mark.timeout(900)  # Each is a whole test run, and one must also compile.
FILES = [f"tests/mining/test_{kind}properties.py" for kind in ("", "bundle_", "rule_")]


def passes(variable, files, cases):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "-k", cases, *files]
    command += ["-W", "error::RuntimeWarning"]  # Such as numpy's of an overflow.
    done = subprocess.run(command, cwd=ROOT, env=os.environ | {variable: "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[:3000]


@pytest.mark.parametrize("file", FILES)
def test_with_bounds_checks(file):
    passes("NUMBA_BOUNDSCHECK", [file], " or ".join(f"{kind}-{CHECKED_SEED}" for kind in UTILITIES))


def test_as_plain_python():
    """Huge utilities are where numpy's integers and Python's differ."""
    itemsets = "(every_mode or mixes or several_passes or across_levels) and (ties-0 or zeros-0 or huge-0)"
    passes("NUMBA_DISABLE_JIT", FILES, f"({itemsets}) or ((every_mode or holdouts or rules_are) and mixed-0)")
