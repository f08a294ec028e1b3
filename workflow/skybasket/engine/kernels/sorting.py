"""An in-place sort for kernels, which may not allocate, and a search of what is sorted."""

from skybasket.engine.native import kernel, step
from skybasket.engine.records import Array, Keys


@step
def set_key(keys: Keys, index: int, value: int, tier: int, first: int, second: int) -> None:
    key = keys[index]
    key.value, key.tier, key.first, key.second = value, tier, first, second


@kernel
def sort_keys(keys: Keys, count: int) -> None:
    """Shell sort by tier, first, second and value. Most nodes are narrow enough for one insertion pass."""
    gap = 1
    while gap * 12 < count:
        gap = gap * 5 // 2 + 2
    while gap:
        for index in range(gap, count):
            key = keys[index]
            tier, first, second, value = key.tier, key.first, key.second, key.value
            hole = index
            while hole >= gap:
                other = keys[hole - gap]
                if other.tier != tier:
                    in_order = other.tier < tier
                elif other.first != first:
                    in_order = other.first < first
                elif other.second != second:
                    in_order = other.second < second
                else:
                    in_order = other.value < value
                if in_order:
                    break
                keys[hole] = other
                hole -= gap
            set_key(keys, hole, value, tier, first, second)
        gap = 0 if gap == 1 else max(1, (gap - 1) * 2 // 5)


@step
def first_at_least(values: Array, low: int, high: int, wanted: int) -> int:
    """A binary search whose loop has no branch to mispredict."""
    size = high - low
    while size > 1:
        half = size >> 1
        low += half * (values[low + half - 1] < wanted)
        size -= half
    return low + (size > 0 and values[low] < wanted)
