"""Stops a load at its bad rows, or sets them aside."""

from dataclasses import replace

from skybasket.loading.lines.record import Lines, figures_of
from skybasket.loading.rows.faults import Fault, judge, list_rejects
from skybasket.loading.rows.ids import as_whole
from skybasket.loading.values.number_faults import check_currency
from skybasket.store.session import Session


def with_fault(session: Session, lines: Lines, fault: Fault) -> Lines:
    """Mark the rows that have one more kind of fault."""
    table = lines.table.writable()
    session.execute(f"UPDATE {table} SET bad = true, is_line = false WHERE {fault.condition}")
    return replace(lines, faults=[*lines.faults, fault], figures=figures_of(session, table))


def drop_bad_rows(session: Session, lines: Lines) -> Lines:
    table, raw = lines.table.name, lines.raw

    def as_written(condition: str) -> str:
        """The lines' rows, with what their faults look at."""
        own = f"SELECT (source, line) FROM {table} WHERE {condition}"
        return f"FROM ({lines.valuation.kept}) WHERE (source, line) IN ({own})"

    if lines.figures.bad:
        spoiled = session.temporary(f"SELECT DISTINCT transaction FROM {table} WHERE bad AND transaction IS NOT NULL")
        whose = ["transaction::VARCHAR AS transaction", f"{lines.times.known} AS time"]
        whose += [f"nfc_normalize({as_whole('customer::VARCHAR')}) AS customer"] if "customer" in raw.types else []
        rejects = list_rejects(session, raw, f"FROM ({as_written('bad')}) {lines.times.join}", lines.faults, *whose)
        judge(session, rejects, lines.request.options.skip_bad_rows)
        session.execute(f"DELETE FROM {table} WHERE (source, line) IN (SELECT (source, line) FROM {table} WHERE bad)")
        lines = replace(lines.recounted(session), spoiled=spoiled, rejects=[*lines.rejects, rejects])
    check_currency(session, raw, lines.valuation.money, as_written("true"))
    if not lines.table.is_subquery:
        session.drop(*raw.parts)
    return lines
