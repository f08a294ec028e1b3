"""Builds a node of few columns, as nearly all are, in one pass over its rows.

A row's columns are the bits of one number. Equal numbers mean equal rows, and reading the bits sorts the cells.
A column's bit is one more than its rank, and dropped columns all have bit 0.
"""

from skybasket.engine.kernels.rows import clear_rows, order_columns
from skybasket.engine.kernels.stepping import look_ahead
from skybasket.engine.native import bit_count, kernel, step
from skybasket.engine.records import Branch, Node, Nodes, Scratch, UInt32s


@kernel
def merge_by_bits(stack: Nodes, node: Node, branch: Branch, scratch: Scratch, kept: UInt32s) -> int:
    """Rank the columns by the walk's tallies, and write the rows. Returns how many were merged into others."""
    source, extension, fates, utilities = (
        branch.source,
        branch.columns[branch.extension],
        scratch.fates,
        scratch.by_bit,
    )
    order_columns(stack, node, branch.columns, scratch, kept)
    columns = stack.columns[node.columns : node.columns + node.width]
    for rank, column in enumerate(columns):
        fates[scratch.keys[rank].value].code, column.stop = rank + 1, 0
    entries = source.entries[extension.start : extension.stop]
    buckets = scratch.buckets[: clear_rows(node, scratch, len(entries))]
    rows, cells, known = stack.rows[node.rows :], stack.cells, scratch.dealt[node.cells :]
    count, end, merged = 0, node.cells, 0
    for index, entry in enumerate(entries):
        look_ahead(source, entries, index)
        old, bits = source.rows[entry.row], 0
        for cell in source.cells[entry.cell + 1 : old.stop]:
            bit = fates[cell.column].code
            utilities[bit] = cell.utility
            bits |= 1 << bit
        bits >>= 1
        if not bits & (bits - 1):  # The walk has already emitted the patterns of one more item.
            continue
        prefix, bucket = old.prefix + source.cells[entry.cell].utility, _bucket(bits) & (len(buckets) - 1)
        while buckets[bucket] >= 0 and known[buckets[bucket]].row != bits:
            bucket = (bucket + 1) & (len(buckets) - 1)
        if buckets[bucket] >= 0:
            row = rows[buckets[bucket]]
            row.prefix += prefix
            row.weight += old.weight
            for cell in cells[row.start : row.stop]:
                cell.utility += utilities[cell.column + 1]
            merged += 1
            continue
        buckets[bucket], known[count].row = count, bits
        row = rows[count]
        row.start, row.prefix, row.weight = end, prefix, old.weight
        while bits:
            rank = bit_count((bits & -bits) - 1)
            cells[end].column, cells[end].utility = rank, utilities[rank + 1]
            columns[rank].stop += 1
            bits &= bits - 1
            end += 1
        row.stop = end
        count += 1
    node.rows_end, node.cells_end, start = node.rows + count, end, node.cells
    for column in columns:
        column.start = start
        start += column.stop
    return merged


@step
def _bucket(bits: int) -> int:
    folded = (bits ^ (bits >> 31)) & 0x7FFFFFFF
    mixed = folded * 0x9E3779B1
    return (mixed >> 32) ^ (mixed >> 15)
