"""Kernels that turn tid lists into the rows of a root."""

from typing import Annotated

from skybasket.engine.kernels.rows import hash_of
from skybasket.engine.native import kernel
from skybasket.engine.records import Array, Int32s, Int64s, Lines, Node, Nodes, record_type

ROW_COUNTS = record_type(cells="i4", required="i4")
ROW_SHAPE = record_type(cells="i4", hash="u4")
Shapes = Annotated[Array, ROW_SHAPE]


@kernel
def fill_rows(
    lines: Lines, column_of: Int32s, trunk: Nodes, lead: int, counts: Annotated[Array, ROW_COUNTS], sizes: Int64s
) -> None:
    """Write the rows, and count each column's cells in `sizes`.

    With `lead`, each row starts with one cell for all the required items, and a row that lacks any is left empty.
    """
    rows, cells = trunk.rows, trunk.cells
    for index, tid in enumerate(lines.tids):
        column = column_of[lines.items[index]]
        if column or not lead:
            counts[tid].cells += 1
            sizes[column] += 1
        else:
            counts[tid].required += 1
    start = 0
    for index, row in enumerate(rows):
        row.start, row.stop, row.weight = start, start + lead, 1
        if lead:
            cells[start].column = cells[start].utility = 0
        start += lead + counts[index].cells
    for index, tid in enumerate(lines.tids):
        row, column = rows[tid], column_of[lines.items[index]]
        if column or not lead:
            cells[row.stop].column, cells[row.stop].utility = column, lines.utilities[index]
            row.stop += 1
        else:
            cells[row.start].utility += lines.utilities[index]
    for index, row in enumerate(rows):
        if counts[index].required < trunk.nodes[0].length:
            row.stop = row.start


@kernel
def measure_band(lines: Lines, shapes: Shapes, band: Node) -> None:
    """A band is a node with some of the rows."""
    first, stop = band.rows, band.rows_end
    for index, tid in enumerate(lines.tids):
        if first <= tid < stop:
            shape = shapes[tid]
            shape.cells += 1
            shape.hash = (shape.hash + hash_of(lines.items[index])) & 0xFFFFFFFF


@kernel
def fill_band(
    lines: Lines, column_of: Int64s, shapes: Shapes, root: Nodes, band: Node, sizes: Int64s, fewest: int
) -> None:
    """Write the band's rows, sorted by column, and count the entries that each column's list will get."""
    rows, cells, first, stop, start = root.rows, root.cells, band.rows, band.rows_end, band.cells
    for index in range(first, stop):
        rows[index].start, rows[index].stop, rows[index].weight = start, start, 1
        start += shapes[index].cells
    for index, tid in enumerate(lines.tids):
        if first <= tid < stop:
            cell = cells[rows[tid].stop]
            cell.column, cell.utility = column_of[lines.items[index]], lines.utilities[index]
            rows[tid].stop += 1
    for row in rows[first:stop]:
        own = cells[row.start : row.stop]
        for hole in range(1, len(own)):
            column, utility = own[hole].column, own[hole].utility
            while hole and own[hole - 1].column > column:
                own[hole].column, own[hole].utility = own[hole - 1].column, own[hole - 1].utility
                hole -= 1
            own[hole].column, own[hole].utility = column, utility
        for index in range(len(own) - fewest):
            sizes[own[index].column] += 1
