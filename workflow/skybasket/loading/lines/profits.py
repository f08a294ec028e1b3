"""A profit table, which says what a unit of each item earns."""

from skybasket.common.wording import plain
from skybasket.loading.names import hints_at
from skybasket.loading.questions import EARNING, Doubt, Offer, Question
from skybasket.loading.rows.faults import Fault, any_of, by_source, common_faults, judge, list_rejects
from skybasket.loading.rows.ids import comparable
from skybasket.loading.rows.raw import Raw
from skybasket.loading.values.number_faults import check_currency, number_faults
from skybasket.loading.values.numbers import Number, parsed
from skybasket.spec.options import ReadOptions
from skybasket.store.session import Session

MANY_ITEMS = 20


def stage_profits(session: Session, raw: Raw, number: Number, places: int, options: ReadOptions) -> tuple[str, str]:
    """A table of each `profit_key` with its `profit_units` and `profit_label`, and a table of the bad rows."""
    key = comparable("item", options.merge_case)
    rows = (
        f"SELECT *, {key} AS profit_key, min(utility_value) OVER same <> max(utility_value) OVER same AS "
        f"conflicting FROM ({parsed(session, raw.table, [number], [places])}) WINDOW same AS (PARTITION BY {key})"
    )
    faults = [
        *common_faults(raw),
        *number_faults(raw, [number]),
        Fault("conflicting", by_source(raw.column_name("item")), "item::VARCHAR", "'has two different profits'"),
    ]
    if not options.profit_column:
        _check_margin(session, raw, rows)
    rejects = list_rejects(session, raw, rows, faults)
    judge(session, rejects, options.skip_bad_rows)
    check_currency(session, raw, [number], rows)
    label = "min(label)" if "label" in raw.types else "NULL"
    table = session.temporary(
        f"SELECT profit_key, min(utility_units) AS profit_units, {label} AS profit_label "
        f"FROM ({rows}) WHERE NOT ({any_of(faults)}) GROUP BY profit_key"
    )
    return table, rejects


def _check_margin(session: Session, raw: Raw, rows: str) -> None:
    """It may be a rate."""
    if plain(margin := raw.title("utility")) != "margin":
        return
    prices = [name for name in raw.sources[0].columns if hints_at("price", name)]
    items, largest, has_fractions = session.row(
        f"SELECT count(*), max(utility_value), bool_or(utility_value % 1 <> 0) FROM ({rows})"
    )
    if has_fractions and largest <= 1 and (prices or items >= MANY_ITEMS):
        offers = [Offer({"profit_column": margin}, "if it is the amount that a unit earns")]
        offers += [Offer({"profit_column": name}, "for revenue") for name in prices]
        cause = (
            f"In {raw.sources[0].name}, {margin!r} looks like a rate. If it is one, add a column of price x margin, "
            "named profit."
        )
        raise Question(Doubt(EARNING, cause, offers))
