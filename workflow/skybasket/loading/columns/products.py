"""Chooses the columns of a profit table and of a catalog."""

from collections.abc import Sequence

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import plain
from skybasket.loading.columns.chooser import Chooser, all_columns
from skybasket.loading.columns.context import level_columns
from skybasket.loading.columns.layout import Layout
from skybasket.loading.columns.tables import Table
from skybasket.loading.names import CATALOG_NAMES, PROFIT_NAMES
from skybasket.loading.sources.base import Source
from skybasket.spec.options import ReadOptions


def profit_chooser(options: ReadOptions) -> Chooser:
    given = {"item": options.profit_item, "utility": options.profit_column}
    chooser = Chooser(PROFIT_NAMES, given, {"item": "profit_item", "utility": "profit_column"})
    chooser.prefer("item", options.item)
    return chooser


def profit_layout(source: Source, chooser: Chooser) -> Layout:
    layout = Layout({role: chooser.choose(source, role) for role in ("item", "utility")})
    if labels := chooser.candidates(source, "label", layout.roles.values()):
        layout.roles["label"] = labels[0]
    return layout


def catalog_chooser(options: ReadOptions, item: str | None, levels: Sequence[str]) -> Chooser:
    """`item` is what the lines call theirs."""
    chooser = Chooser(CATALOG_NAMES, {"item": options.catalog_item, "label": options.label}, {"item": "catalog_item"})
    chooser.prefer("item", item)
    chooser.tiers["level"] = [set(map(plain, levels))]
    return chooser


def catalog_layout(source: Source, chooser: Chooser, levels: Sequence[str]) -> Layout:
    layout = Layout({"item": chooser.choose(source, "item")}, kept=level_columns(source, levels))
    if labels := chooser.candidates(source, "label", layout.roles.values()):
        layout.roles["label"] = labels[0]
    return layout


def check_columns(lines: Table, catalog: Table | None, options: ReadOptions) -> None:
    """Each level and the label must be in the lines or in the catalog, and a catalog must give something."""
    tables = [table for table in (lines, catalog) if table]
    sources = [source for table in tables for source in table.sources]
    found = {name for table in tables for layout in table.layouts for name in (*layout.kept, *layout.roles)}
    asked = {f"level_{number}": ("--levels", name) for number, name in enumerate(options.levels, 1)}
    for staged, (option, name) in (asked | ({"label": ("--label", options.label)} if options.label else {})).items():
        if staged not in found:
            columns = [column for source in sources for column in source.columns]
            where = (
                f"Neither {sources[0].name} nor {sources[-1].name} has a" if catalog else f"{sources[0].name} has no"
            )
            fix = all_columns(sources[-1]) + " If a product table has it, add --catalog." * (not catalog)
            raise InputError(f"{where} column {name!r} for {option}.{near_matches(name, columns)} {fix}")
    if catalog and not catalog.layouts[0].kept and "label" not in catalog.layouts[0].roles:
        source = catalog.sources[0]
        raise InputError(
            f"The catalog {source.name} would give nothing. Name its categories with --levels A,B,C, or its "
            f"products' names with --label. {all_columns(source)}"
        )
