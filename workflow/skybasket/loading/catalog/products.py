"""A product table, which gives items their labels and categories."""

from skybasket.loading.rows.faults import Fault, any_of, by_source, common_faults, judge, list_rejects
from skybasket.loading.rows.ids import comparable
from skybasket.loading.rows.raw import Raw
from skybasket.spec.options import ReadOptions
from skybasket.store.session import Session


def stage_catalog(session: Session, raw: Raw, options: ReadOptions) -> tuple[str, str]:
    """A table of each `item`'s `name` at each of the catalog's `level`s, with a label as level 0; and its rejects."""
    levels = {int(name.removeprefix("level_")): name for name in raw.types if name.startswith("level_")}
    key, path = comparable("item", options.merge_case), f"row({', '.join(levels.values()) or 0})"
    rows = (
        f"SELECT *, min({path}) OVER same IS DISTINCT FROM max({path}) OVER same AS conflicting FROM {raw.table} "
        f"WINDOW same AS (PARTITION BY {key})"
    )
    column = by_source(raw.column_name("item"))
    faults = [
        *common_faults(raw),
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
