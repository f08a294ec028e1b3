"""Reads when each line was sold, and to whom."""

from dataclasses import replace

from skybasket.loading.lines.bad_rows import with_fault
from skybasket.loading.lines.record import Lines
from skybasket.loading.values.customers import read_customers
from skybasket.loading.values.times import TimeReader
from skybasket.store.session import Session


def add_times(session: Session, lines: Lines) -> Lines:
    if "time" not in lines.columns:
        return lines
    raw, table = lines.raw, lines.table.name
    voters = raw.table if "time" in raw.types else table
    times = TimeReader(session, raw, voters, f"FROM {table} WHERE NOT bad", lines.request).read()
    lines = replace(lines, times=times)
    if times.fault:
        lines = with_fault(session, lines, times.fault)
    if not (problem := times.problem):
        return lines
    if lines.request.continued:
        fix = f"To give those transactions their times, load them with --upsert and {problem.options}."
        return lines.noting(f"{problem.cause} {fix}")
    return lines.noting(f"No times are kept. {problem}")


def add_customers(session: Session, lines: Lines) -> Lines:
    customers = read_customers(session, lines.raw, lines.table.name, lines.figures.lines, lines.request)
    return replace(lines, customers=customers).noting(customers.note)
