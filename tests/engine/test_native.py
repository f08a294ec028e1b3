"""The way from Python into machine code."""

import os
import subprocess
import sys

import numpy as np
import pytest

from skybasket.engine.kernels.sorting import sort_keys
from skybasket.engine.records import POINT, SORT_KEY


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
    done = subprocess.run([sys.executable, "-c", program], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"})
    assert done.returncode < 0 if is_caught else done.returncode == 0
