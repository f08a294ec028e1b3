"""CSV and its relatives. DuckDB reads every cell as text, and no row is ever dropped in silence."""

from __future__ import annotations

import glob
from collections.abc import Sequence

import numpy as np

from skybasket.common import arrays
from skybasket.common.sqltext import literal
from skybasket.loading.sources.base import SOUND, File, Reading, Source, Want, dated, row_batches, row_schema
from skybasket.loading.sources.header import Header
from skybasket.loading.sources.line_ends import with_one_line_end
from skybasket.loading.sources.odd_rows import Judge, Walk
from skybasket.loading.sources.text import LONGEST_LINE, too_long
from skybasket.store.session import Session


class Delimited(Source):
    def __init__(self, file: File, header: Header, reading: Reading) -> None:
        self.file, self.header, self.reading = file, header, reading
        self.come_from(file)
        self.implies_point = header.delimiter == ","
        self.columns = header.columns
        self.dates = dated(header.rows[:20], len(self.columns))
        self.is_escaped = self.is_exported

    def fetch(self, wants: Sequence[Want]) -> None:
        self.text = with_one_line_end(self.file, self.header.delimiter, self.reading)
        if self.header.usual_width != self.header.width:  # DuckDB would take long to reject all of them.
            Judge(self.name, self.header, wants).try_first_lines(self.text.path)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        self.reading.progress(f"Reading {self.name}", None)
        rejects = session.reserved_name()
        table = session.temporary(self._read_csv(session, wants, rejects))
        first, count, any_odd = session.row(f"SELECT coalesce(min(rowid), 0), count(*), bool_or(is_odd) FROM {table}")
        rows, line, odd_rows = f"(SELECT *, rowid - {first} + 1 AS number FROM {table})", "number", ""
        if any_odd or count != self.text.lines:
            walk = Walk(
                self.text.path,
                _pairs(session, session.sql("load/delimited_rejects", rejects=f"temp.main.{rejects}")),
                _pairs(session, f"SELECT number, lines FROM {rows} WHERE is_odd ORDER BY number"),
            )
            judged = row_batches(Judge(self.name, self.header, wants).rows(walk), wants, typed=False)
            odd_rows = f"UNION ALL FROM {session.temporary(f'FROM {session.stream(row_schema(wants, False), judged)}')}"
            if walk.rows != count:  # DuckDB passes over what follows a quote that does not close within the limit.
                raise too_long(self.name)
            shifts = arrays.batch(since=np.array(walk.shifted_rows), shift=np.array(walk.shifts))
            rows += (
                f" ASOF JOIN {session.temporary(f'FROM {session.stream(shifts.schema, [shifts])}')} ON number >= since"
            )
            line = "number + shift"
        cells = ", ".join(f"c{index}" for index in range(len(wants)))
        return (
            f"FROM (SELECT {line} AS line, {SOUND}, {cells} FROM {rows} WHERE NOT (is_odd OR is_blank) {odd_rows}) "
            f"WHERE line > {self.header.lines}"
        )

    def _read_csv(self, session: Session, wants: Sequence[Want], rejects: str) -> str:
        fields = [f"field_{at}" for at in range(self.header.width)]
        wanted, breaks = [fields[want.position] for want in wants], []
        odd = [f"{field} <> ''" for field in fields[len(self.columns) :]]
        if self.text.has_quotes:  # DuckDB sees a quote after one space, but not after two.
            odd += [f"""(prefix({field}, '  ') AND prefix(ltrim({field}, ' '), '"'))""" for field in wanted]
            breaks = [f"contains({field}, {literal(mark)})" for field in fields for mark in self.text.breaks]
        return session.sql(
            "load/delimited_rows", path=literal(glob.escape(str(self.text.path.resolve()))),
            columns=dict.fromkeys(fields, "VARCHAR"), delimiter=literal(self.header.delimiter),
            line_end=repr(self.text.line_end), longest=LONGEST_LINE + (1 << 19), buffer=4 * LONGEST_LINE,
            rejects=literal(rejects), scans=literal(session.reserved_name()), fields=", ".join(fields),
            wanted=", ".join(f"{field} AS c{index}" for index, field in enumerate(wanted)),
            has_breaks=" OR ".join(breaks) or "false", is_odd=" OR ".join(odd) or "false",
        )  # fmt: skip


def _pairs(session: Session, query: str) -> zip[tuple[int, int]]:
    firsts, seconds = (map(int, arrays.to_numpy(column)) for column in session.arrow(query).columns)
    return zip(firsts, seconds, strict=True)
