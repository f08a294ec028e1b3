"""Kernel steps that the depth-first searches share: when to pause, which extension is next, and where its node goes."""

from skybasket.engine.native import fetch_and_add, prefetch, step
from skybasket.engine.records import Array, Node, Nodes, Output, Record

LONG_LIST, ROWS_AHEAD = 256, 8


@step
def has_time(output: Output) -> bool:
    """A time slice is far shorter while another thread waits for work."""
    state = output.state
    return bool(state.effort < (state.time_slice // 128 + 1 if output.hungry[0] else state.time_slice))


@step
def take_extension(state: Record, node: Node, cursor: Array) -> None:
    """Put a node's next extension in hand, unless one is left from a call that ran out of room. Threads that share a
    task take its extensions through `cursor`."""
    if state.in_hand < 0 and state.depth:
        state.in_hand = node.next
        node.next += 1
    elif state.in_hand < 0:
        state.in_hand = fetch_and_add(cursor, 1)


@step
def place_node(stack: Nodes, state: Record, above: Node, node: Node, columns: int, rows: int, cells: int) -> bool:
    """Start a node where the one above it ends, and say how large the stack must be. False if it is smaller."""
    node.columns = node.rows = node.cells = 0
    if state.depth:
        node.columns, node.rows, node.cells = above.columns + above.width, above.rows_end, above.cells_end
    state.wanted_columns = node.columns + columns
    state.wanted_rows = node.rows + rows
    state.wanted_cells = node.cells + cells
    return bool(
        state.wanted_columns <= len(stack.columns)
        and state.wanted_rows <= len(stack.rows)
        and state.wanted_cells <= len(stack.cells)
    )


@step
def look_ahead(source: Nodes, entries: Array, index: int) -> None:
    """A long utility-list's rows lie far apart, so each would wait for memory."""
    if len(entries) > LONG_LIST:
        entry, cells = entries[min(index + ROWS_AHEAD, len(entries) - 1)], source.cells
        prefetch(source.rows, entry.row)
        prefetch(cells, entry.cell)
        prefetch(cells, entry.cell + 5)  # Five cells fill a line of the processor's cache.
        prefetch(cells, entry.cell + 10)
        prefetch(cells, entry.cell + 15)
