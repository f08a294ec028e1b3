"""The way from Python into machine code."""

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
