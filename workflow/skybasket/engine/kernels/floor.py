"""Kernel steps that read the floor, raise it, and emit the patterns that reach it."""

from skybasket.engine.native import exchange, kernel, step, wide
from skybasket.engine.records import FIXED, LOWEST, TOP_K, UMAX, Floor, Output


@step
def level(floor: Floor, support: int) -> int:
    return floor.levels[min(support, len(floor.levels) - 1)]


@step
def _raise_top_k(floor: Floor, utility: int) -> None:
    heap, state = floor.heap, floor.state
    if state.heap_size < len(heap):
        hole = state.heap_size
        state.heap_size += 1
        while hole and heap[(hole - 1) // 2] > utility:
            heap[hole] = heap[(hole - 1) // 2]
            hole = (hole - 1) // 2
        heap[hole] = utility
    elif utility > heap[0]:
        hole = 0
        while 2 * hole + 1 < len(heap):
            child = 2 * hole + 1
            if child + 1 < len(heap) and heap[child + 1] < heap[child]:
                child += 1
            if heap[child] >= utility:
                break
            heap[hole] = heap[child]
            hole = child
        heap[hole] = utility
    if state.heap_size == len(heap) and heap[0] > floor.levels[0]:
        floor.levels[0] = heap[0]


@step
def _raise_staircase(floor: Floor, utility: int, support: int) -> bool:
    """Add a point to the layers, and lift the levels to the last layer. False if the point is known."""
    points, best, levels, state = floor.points, floor.layer_bests, floor.levels, floor.state
    place = 0
    while place < state.point_count and (points[place].support, points[place].utility) > (support, utility):
        place += 1
    if place < state.point_count and (points[place].support, points[place].utility) == (support, utility):
        return False
    if state.point_count == len(points):
        return True  # The floor only stays lower than it could be.
    for index in range(state.point_count, place, -1):
        points[index] = points[index - 1]
    points[place].support, points[place].utility = support, utility

    # In this order a point is dominated by exactly the earlier points of at least its utility.
    for layer in range(len(best)):
        best[layer] = LOWEST
    count, state.point_count = state.point_count + 1, 0
    for point in points[:count]:
        layer = 0
        while layer < len(best) and best[layer] >= point.utility:
            layer += 1
        if layer == len(best):
            continue
        best[layer] = point.utility
        if layer == len(best) - 1:
            # A tie survives at the point's own support. At a lower one it is dominated.
            levels[point.support] = max(levels[point.support], point.utility + state.strict)
            lower = point.support - 1
            while lower >= 0 and levels[lower] <= point.utility:
                levels[lower] = point.utility + 1
                lower -= 1
        points[state.point_count] = point
        state.point_count += 1
    return True


@kernel
def _raise(floor: Floor, utility: int, support: int) -> bool:
    """Tell the floor of a pattern. False if the pattern is not worth keeping."""
    state = floor.state
    while exchange(floor.lock, 1):
        pass
    keep = True
    if state.kind == TOP_K:
        _raise_top_k(floor, utility)
    elif state.kind == UMAX:
        floor.levels[support] = max(floor.levels[support], utility + state.strict)
    else:
        keep = _raise_staircase(floor, utility, support) or not state.strict
    exchange(floor.lock, 0)
    return keep


@step
def has_room(output: Output, patterns: int, length: int) -> bool:
    """Whether that many patterns fit. If not, the state asks for the room."""
    state = output.state
    if state.count_only or (
        state.patterns + patterns <= len(output.found) and state.written + patterns * length <= len(output.items)
    ):
        return True
    state.wanted_output = patterns * length
    return False


@step
def emit(output: Output, floor: Floor, length: int, utility: int, support: int) -> None:
    """Record `output.path[:length]`, which reaches the floor and meets every constraint."""
    state = output.state
    if floor.state.kind != FIXED and not _raise(floor, utility, wide(support)):
        return
    if not state.count_only:
        found = output.found[state.patterns]
        found.utility, found.support, found.length = utility, support, length
        path, items = output.path[:length], output.items[state.written :]
        for index in range(length):
            items[index] = path[index]
    state.written += length
    state.patterns += 1
