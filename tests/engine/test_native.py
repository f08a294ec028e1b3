"""The way from Python into machine code, and the second way that is taken when the first fails."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from helpers import GAVE_UP, cli
from skybasket.engine.kernels.sorting import sort_keys
from skybasket.engine.native import builds
from skybasket.engine.records import POINT, SORT_KEY

SORTING = """
import numpy as np
from skybasket.engine.kernels.sorting import sort_keys
from skybasket.engine.records import SORT_KEY
keys = np.zeros(3, SORT_KEY)
keys["first"] = 3, 1, 2
sort_keys(keys, 3)
assert keys["first"].tolist() == [1, 2, 3]
"""


def python(*programs, code=0, **variables):
    """Run with a cache that is empty at first, and return what skybasket has logged."""
    logs = "import logging, sys; logging.basicConfig(); logging.getLogger('skybasket').setLevel('INFO')"
    settings = os.environ | {"SKYBASKET_CACHE_DIR": os.path.abspath("cache"), "SKYBASKET_KERNELS": "native"} | variables
    command = [sys.executable, "-c", "\n".join([logs, *programs])]
    done = subprocess.run(
        command, env=settings, capture_output=True, text=True, errors="replace", start_new_session=True
    )
    assert done.returncode == code, done.stderr
    return done.stderr


def test_a_kernel_writes_to_the_part_of_an_array_that_it_is_given():
    keys = np.zeros(6, SORT_KEY)
    keys["first"] = [9, 3, 1, 2, 0, -5]
    sort_keys(keys[1:], 3)
    assert keys["first"].tolist() == [9, 1, 2, 3, 0, -5]


@pytest.mark.parametrize("keys", [np.zeros(4, POINT), np.zeros(4, SORT_KEY)[::2], np.zeros((2, 2), SORT_KEY), None])
def test_an_array_of_another_form_never_reaches_it(keys):
    with pytest.raises(TypeError, match="sort_keys takes `keys`"):
        sort_keys(keys, 2)


@pytest.mark.parametrize(("count", "is_caught"), [(3, False), (4, True)])
def test_the_checked_build_stops_at_an_index_past_the_end(count, is_caught):
    program = (
        "import numpy as np; from skybasket.engine.kernels.sorting import sort_keys; "
        f"from skybasket.engine.records import SORT_KEY; sort_keys(np.zeros(9, SORT_KEY)[:3], {count})"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "SKYBASKET_KERNELS": "native"}
    )
    assert done.returncode < 0 if is_caught else done.returncode == 0


STEPPED = """
from typing import Annotated
from skybasket.engine.native import kernel
from skybasket.engine.records import Int64s

@kernel
def second(values: Int64s) -> int:
    return values[1]

@kernel
def stepped(flat: Int64s, table: Annotated[Int64s, 2]) -> int:
    return {}
"""
CALL_STEPPED = """
sys.path.append(".")
import numpy, stepped
table = numpy.array([[1, 2, 3, 4]])
assert stepped.stepped(table[0], table) == 3
"""


def test_a_slice_of_a_table_keeps_its_step():
    Path("stepped.py").write_text(STEPPED.format("table[0, ::2][1]"))
    assert GAVE_UP not in python(CALL_STEPPED)


def test_the_native_way_refuses_a_flat_slice_with_a_step_and_njit_keeps_it():
    Path("stepped.py").write_text(STEPPED.format("flat[::2][1]"))
    assert "cannot have a step" in python(CALL_STEPPED)


def test_a_slice_with_a_step_is_never_passed_to_a_kernel():
    Path("stepped.py").write_text(STEPPED.format("second(table[0, ::2])"))
    logged = python(CALL_STEPPED, code=1)
    assert "cannot have a step" in logged
    assert "TypingError" in logged


def test_the_native_way_compiles_in_odd_surroundings():
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("import os; print('Welcome', end=''); os.write(1, b'\\xff and more')")
    Path(".numba_config.yaml").write_text("disable_jit: 1")
    Path("numba.py").write_text("raise SystemExit('imported')")
    odd_path = "import pathlib; sys.path.append(pathlib.Path('lib'))"
    no_numba = "assert 'numba' not in sys.modules"
    logged = python(odd_path, SORTING, no_numba, PYTHONPATH=os.path.abspath("site"))
    assert "Compiling" in logged
    assert GAVE_UP not in logged


def test_a_terminals_ctrl_c_is_no_failure_to_compile():
    """It goes to the whole process group, and a notebook or a program may go on after it."""
    interrupt = """
import os, psutil, signal, threading, time
def interrupt():
    while not psutil.Process().children():
        time.sleep(0.01)
    os.killpg(0, signal.SIGINT)
signal.signal(signal.SIGINT, lambda *_: print("interrupted", file=sys.stderr))
threading.Thread(target=interrupt).start()
"""
    logged = python(interrupt, SORTING)
    assert "interrupted" in logged
    assert GAVE_UP not in logged


OBSTACLES = {
    "no Python that it could start": "sys.frozen = True",
    "No such file": "sys.executable = '/no/python'",
    "ended with exit code 0": f"sys.executable = {shutil.which('true')!r}",
    "has changed since": "from skybasket.engine.native import builds; builds.SOURCES = 'before an upgrade'",
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_if_the_compile_step_fails_that_is_said_once_and_njit_takes_over(cause):
    another = "from skybasket.engine import native; from skybasket.engine.kernels import floor"
    logged = python(OBSTACLES[cause], SORTING, another, "native.prepare(floor._raise)")
    assert logged.count(GAVE_UP) == 1
    assert cause in logged


@pytest.mark.parametrize("choice", ["os.environ['SKYBASKET_KERNELS'] = 'njit'", "dispatch.sys = mac"])
def test_njit_is_chosen_by_the_setting_or_the_system_and_is_cached(choice):
    start = (
        "import os, types; from skybasket.engine.native import dispatch; mac = types.SimpleNamespace(platform='darwin')"
    )
    first, second = (python(start, choice, SORTING, SKYBASKET_KERNELS="") for _ in range(2))
    assert "with numba's njit" in first
    assert GAVE_UP not in first
    assert second == ""


def test_an_unknown_way_is_refused(on_disk):
    done = cli("mine", "paper", code=2, env=os.environ | {"SKYBASKET_KERNELS": "fast"})
    assert "SKYBASKET_KERNELS must be native or njit, not 'fast'." in done.stderr


@pytest.mark.parametrize("changed", ["Python", "engine", "numba", "llvmlite", "numpy"])
def test_the_key_holds_all_that_code_depends_on(changed, monkeypatch):
    monkeypatch.setattr(builds, "software", builds.software.__wrapped__)
    before = builds.key()
    if changed == "Python":
        monkeypatch.setattr(sys, "version", "3.99.0")
    elif changed == "engine":
        monkeypatch.setattr(builds, "SOURCES", "edited")
    else:
        Path(f"{changed}-99.dist-info").mkdir()
        Path(f"{changed}-99.dist-info/METADATA").write_text(f"Name: {changed}\nVersion: 99\n")
        monkeypatch.syspath_prepend(Path.cwd())
    assert builds.key() != before


@pytest.mark.parametrize("way", ["native", "njit"])
def test_a_process_without_executable_memory_gets_a_message(on_disk, way):
    """As systemd's MemoryDenyWriteExecute arranges it."""
    set_mdwe, get_mdwe, refuse_exec_gain = 65, 66, 1
    prctl = ctypes.CDLL(None).prctl
    if prctl(get_mdwe, 0, 0, 0, 0) < 0:
        pytest.skip("needs Linux 6.3")
    settings = os.environ | {"SKYBASKET_KERNELS": way}
    done = cli("mine", "paper", code=1, env=settings, preexec_fn=lambda: prctl(set_mdwe, refuse_exec_gain, 0, 0, 0))
    assert "MemoryDenyWriteExecute=no" in done.stderr
