"""Settles all patterns below an extension at once, if few columns are left for many rows.

A table has a cell for each subset of the columns. A row adds its weight and its whole utility to the cell of its own
subset T, and takes each item's utility off the cell of T without that item. Summing over a pattern's supersets then
gives its support and its utility: each row that has the pattern counts whole, less the items that the pattern lacks.
"""

from skybasket.engine.kernels.floor import emit, level
from skybasket.engine.kernels.stepping import look_ahead
from skybasket.engine.native import add_to_fields, bit_count, kernel, step
from skybasket.engine.records import Array, Branch, Context, Node, UInt32s

CELLS_A_ROW = 8  # With more, searching the rows costs less than summing the table.


@step
def table_pays(table: Array, columns: int, rows: int) -> bool:
    return columns < 32 and 1 << columns <= min(len(table), CELLS_A_ROW * (rows - 1))


@step
def _add_rows(context: Context, branch: Branch, table: Array) -> None:
    source, extension, fates = branch.source, branch.columns[branch.extension], context.scratch.fates
    entries = source.entries[extension.start : extension.stop]
    for index, entry in enumerate(entries):
        look_ahead(source, entries, index)
        row, subset = source.rows[entry.row], 0
        cells, total = source.cells[entry.cell + 1 : row.stop], row.prefix + source.cells[entry.cell].utility
        for cell in cells:
            subset |= fates[cell.column].code
        for cell in cells:  # A dropped column has no bit, so its utility is added and taken off in the same cell.
            total += cell.utility
            table[subset ^ fates[cell.column].code].utility -= cell.utility
        table[subset].support += row.weight
        table[subset].utility += total


@step
def _sum_supersets(table: Array) -> None:
    bit = 1
    while bit < len(table):
        subset = 0
        while subset < len(table):
            add_to_fields(table[subset], table[subset + bit].support, table[subset + bit].utility)
            subset = (subset + bit + 1) & ~bit
        bit *= 2


@kernel
def emit_by_table(context: Context, branch: Branch, node: Node, kept: UInt32s) -> None:
    """Emit the prefix with any two or more of these columns. The output must have room for all of them."""
    output, floor, constraints = context.output, context.floor, context.constraints
    table, limits = context.scratch.table[: 1 << len(kept)], constraints.limits
    for place, column in enumerate(kept):
        context.scratch.fates[column].code = 1 << place
    _add_rows(context, branch, table)
    _sum_supersets(table)
    output.state.effort += 4 * len(table)
    lowest, fewest = floor.levels[len(floor.levels) - 1], max(limits.min_length - node.length, 2)
    for subset, cell in enumerate(table):
        support, utility, cell.support, cell.utility = cell.support, cell.utility, 0, 0
        if utility < lowest or support < node.need or utility < level(floor, support):
            continue
        if not fewest <= bit_count(subset) <= limits.max_length - node.length:
            continue
        length, need, rest = node.length, 0, subset
        while rest:
            item = output.path[length] = branch.columns[kept[bit_count((rest & -rest) - 1)]].item
            length, need, rest = length + 1, max(need, constraints.items[item].need), rest & (rest - 1)
        if support >= need:
            emit(output, floor, length, utility, support)
