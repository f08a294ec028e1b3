"""Turns baskets, a matrix or lists in cells into a source of lines."""

from collections.abc import Sequence

from skybasket.common.errors import InputError
from skybasket.common.wording import flag, plain
from skybasket.loading.columns import exports
from skybasket.loading.columns.chooser import Chooser, MissingColumns, named
from skybasket.loading.expressions import syntax
from skybasket.loading.names import NAMES, plain_names
from skybasket.loading.sources.base import Source
from skybasket.loading.sources.header import character
from skybasket.loading.sources.lists import Split
from skybasket.spec.options import ReadOptions

OF_COLUMNS = ("transaction", "item", "utility", "quantity", "price", "cost", "profits", "split", "time", "customer")


def shape_asked(options: ReadOptions) -> str | None:
    """None leaves it to the content. Whoever names a column means lines."""
    if options.shape == "baskets" and options.transaction not in ((), ("1",)):
        raise InputError("Baskets have no named columns. If each starts with its id, give --transaction 1.")
    if options.shape in ("baskets", "matrix"):
        for name in (name for name in ("item", "label") if getattr(options, name)):
            if name == "item" or options.catalog is None:
                raise InputError(f"{flag(name)} does not go with --shape {options.shape}, which has no such column.")
    return options.shape or ("lines" if options.given().keys() & OF_COLUMNS else None)


def matrix_score(cells: Sequence[str]) -> int:
    """Its header may name anything. Only a title is passed over: one cell, or the row above a pivot table's header."""
    return 3 * (sum(bool(cell.strip()) for cell in cells) > 1 and "Column Labels" not in cells)


def as_lines(source: Source, chooser: Chooser, options: ReadOptions) -> Source:
    if source.shape != "lines":
        if options.split or options.shape == "matrix":
            what = "--split" if options.split else "--shape matrix"
            raise InputError(f"{source.name} has a transaction a line, and needs no {what}.")
        return source
    if options.shape == "baskets":
        if not (source.is_text or options.transaction) and (ids := chooser.candidates(source, "transaction")):
            raise InputError(
                f"--shape baskets would take {source.columns[ids[0]]!r} for items. If that column is first, add "
                "--transaction 1. If another one lists the items, give --item COLUMN --split , in place of --shape."
            )
        from skybasket.loading.sources.baskets import GridBaskets

        return GridBaskets(source, bool(options.transaction))
    if options.shape == "matrix":
        from skybasket.loading.sources.matrix import Matrix

        key = _matrix_key(source, chooser, options)
        return Matrix(source, key, not key and not options.transaction)
    export = exports.export_with(source.columns)
    if mark := options.split or (export and not options.item and export.split):
        if not options.item and not chooser.candidates(source, "item"):
            raise MissingColumns(source, chooser, ["item"])
        item = chooser.choose(source, "item")
        has_ids = options.transaction or chooser.candidates(source, "transaction", [item])
        return Split(source, item, character(mark), not has_ids)
    return source


def _matrix_key(source: Source, chooser: Chooser, options: ReadOptions) -> list[int]:
    """A name such as `basket` is an id only in the first column, since it may be an item's."""
    if options.transaction:
        is_column = len(options.transaction) == 1 and named(source, options.transaction[0])
        is_slip = len(options.transaction) == 1 and syntax.names_in(options.transaction[0]) == [*options.transaction]
        return [chooser.choose(source, "transaction")] if is_column or is_slip else []
    if index := source.index_columns:
        return list(range(index))
    sure = plain_names(NAMES["transaction"][0])
    found = [at for at in chooser.candidates(source, "transaction") if not at or plain(source.columns[at]) in sure]
    return found[:1] or [0] * bool(source.columns and plain(source.columns[0]) in ("id", "rowlabels"))
