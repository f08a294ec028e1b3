"""Makes lines of the raw rows: applies --where, computes each one's amount, and marks those that are bad."""

from collections.abc import Sequence

from skybasket.common.wording import plain
from skybasket.loading.columns.layout import NUMBER_ROLES
from skybasket.loading.lines.record import Lines, count_uses, figures_of
from skybasket.loading.lines.valuation import Valuation
from skybasket.loading.rows.faults import any_of
from skybasket.loading.rows.raw import Raw, Rows
from skybasket.loading.rows.table import RawTable
from skybasket.store.session import Session


def evaluate(session: Session, rows: Rows) -> Lines:
    raw, request, valuation = rows.raw, rows.inputs.request, Valuation(session, rows)
    labels = [name for name, of in (("label", raw), ("profit_label", rows.profits)) if of and "label" in of.types]
    columns = ["source", "line", "transaction", "item", *labels, *_context(raw), *_for_checks(raw), "amount", "sold"]
    columns = list(dict.fromkeys(columns))
    table = RawTable(
        session,
        f"SELECT {', '.join(columns)}, problem IS NULL AS is_whole, "
        f"is_whole AND transaction IS NOT NULL AND item IS NOT NULL AS is_line, "
        f"coalesce({any_of(valuation.faults)}, false) AS bad FROM ({valuation.kept})",
        [],
    )
    drops_repeats = request.files_may_overlap and len(raw.sources) > 1
    if drops_repeats or not valuation.is_cheap:
        table.writable()
    figures = figures_of(session, table.name)
    filtered = session.value(f"SELECT count(*) FROM {raw.table}") - figures.lines if raw.layout.where else 0
    if drops_repeats:
        _drop_repeats(session, rows, valuation, table.name, has_time="time" in columns)
        figures = figures_of(session, table.name)
    elif figures.bad:
        table.writable()
    elif table.is_subquery:
        table.name = f"({sound_lines(valuation, columns, raw.table)})"
    uses = count_uses(session, table.name, labels)
    lines = Lines(rows, valuation, table, columns, labels, figures, uses, valuation.faults, valuation.rejects, filtered)
    return lines.noting(*rows.notes)


def sound_lines(valuation: Valuation, columns: Sequence[str], raw_rows: str) -> str:
    """The lines of some raw rows that are known to be sound, which spares testing each again."""
    flags = "true AS is_whole, true AS is_line, false AS bad"
    return f"SELECT {', '.join(columns)}, {flags} FROM ({valuation.of(raw_rows)})"


def _context(raw: Raw) -> list[str]:
    computed = {"group_values": raw.layout.groups, "time": raw.layout.time}
    return [*(name for name, is_had in computed.items() if is_had), *(name for one in raw.layouts for name in one.kept)]


def _for_checks(raw: Raw) -> list[str]:
    if all(source.shape != "lines" for source in raw.sources):
        return []
    hints = [name for layout in raw.layouts for name in (*layout.hints, *layout.statuses)]
    hints = [name for name in hints if name not in raw.hints("quantity")]  # `sold` stands for it.
    is_beyond_doubt = "utility" in raw.types and plain(raw.title("utility")) == "utility" and not hints
    numbers = [] if is_beyond_doubt else [f"{role}_value" for role in NUMBER_ROLES if role in raw.types]
    typed = [f"{name}_typed" for name in hints if f"{name}_typed" in raw.types]
    as_written = ["utility"] if raw.types.get("utility") == "VARCHAR" else []
    return [*hints, *typed, *numbers, *as_written]


def _drop_repeats(session: Session, rows: Rows, valuation: Valuation, table: str, has_time: bool) -> None:
    """Of a transaction that is in several files. In an upsert the last file's is the corrected one, unless the
    numbers may restart: a check asks about those."""
    request = rows.inputs.request
    if request.mode == "upsert":
        alike = "min(time::VARCHAR)" if has_time and not request.options.transaction else "0"
        session.execute(session.sql("load/drop_superseded", staged=table, alike=alike))
        if rows.raw.layout.where:
            session.execute(session.sql("load/drop_filtered_later", staged=table, rows=valuation.unfiltered()))
    statuses = [f"{name}::VARCHAR" for name in rows.raw.statuses]
    session.execute(session.sql("load/drop_redelivered", staged=table, line=", ".join(["item", "amount", *statuses])))
