"""A product table, which gives items their labels and categories."""

from __future__ import annotations

from collections.abc import Sequence

from skybasket.common.errors import InputError, near_matches
from skybasket.common.wording import plain
from skybasket.loading.chooser import Chooser, all_columns
from skybasket.loading.context import level_columns
from skybasket.loading.faults import Fault, any_of, by_source, common_faults, judge, list_rejects
from skybasket.loading.layout import Layout
from skybasket.loading.names import CATALOG_NAMES
from skybasket.loading.origin import Input
from skybasket.loading.raw import Raw
from skybasket.loading.sources.base import Source
from skybasket.spec.options import ReadOptions
from skybasket.store.session import Session


def catalog_chooser(options: ReadOptions, item: str | None, levels: Sequence[str]) -> Chooser:
    """`item` is what the lines call theirs."""
    chooser = Chooser(CATALOG_NAMES, {"item": options.catalog_item, "label": options.label}, {"item": "--catalog-item"})
    if item and not options.catalog_item:
        chooser.tiers["item"].insert(0, {plain(item)})
    chooser.tiers["level"] = [set(map(plain, levels))]
    return chooser


def catalog_layout(source: Source, chooser: Chooser, levels: Sequence[str]) -> Layout:
    layout = Layout({"item": chooser.choose(source, "item")}, kept=level_columns(source, levels))
    if labels := chooser.candidates(source, "label", layout.roles.values()):
        layout.roles["label"] = labels[0]
    return layout


def check_columns(lines: Input, catalog: Input | None, options: ReadOptions) -> None:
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


def stage_catalog(session: Session, raw: Raw, options: ReadOptions) -> tuple[str, str]:
    """A table of each `item`'s `name` at each of the catalog's `level`s, with a label as level 0; and its rejects."""
    levels = {int(name.removeprefix("level_")): name for name in raw.types if name.startswith("level_")}
    key, path = (
        "lower(item::VARCHAR)" if options.merge_case else "item::VARCHAR",
        f"row({', '.join(levels.values()) or 0})",
    )
    rows = (
        f"SELECT *, min({path}) OVER same IS DISTINCT FROM max({path}) OVER same AS conflicting FROM {raw.table} "
        f"WINDOW same AS (PARTITION BY {key})"
    )
    column = by_source(raw.column_name("item"))
    faults = [
        *common_faults(raw, []),
        Fault("conflicting", column, "item::VARCHAR", "'is in two different categories'"),
    ]
    rows = f"FROM {session.temporary(rows)}"
    rejects = list_rejects(session, raw, rows, faults)
    judge(session, rejects, options.skip_bad_rows)
    names = " UNION ALL ".join(
        f"SELECT {key} AS item, {level} AS level, min({name}::VARCHAR) AS name {rows} WHERE NOT ({any_of(faults)}) "
        "GROUP BY 1"
        for level, name in (levels | ({0: "label"} if "label" in raw.types else {})).items()
    )
    return session.temporary(names), rejects
