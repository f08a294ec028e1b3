"""CSV and its relatives. DuckDB reads every cell as text, and no row is ever dropped in silence."""

from collections.abc import Iterable, Iterator, Sequence

import duckdb
import numpy as np

from skybasket.common import arrays
from skybasket.common.sqltext import literal, trimmed
from skybasket.loading.dates import dated
from skybasket.loading.sources.base import SOUND, File, Reading, Row, Source, Want, row_batches, row_schema
from skybasket.loading.sources.header import Header
from skybasket.loading.sources.line_ends import with_one_line_end
from skybasket.loading.sources.odd_rows import LONGEST_ROW, Judge, OddRow, Spans, Walk, every_row, stray_quotes
from skybasket.store.session import Session

WIDEST = 1000  # DuckDB takes about 100 KB a thread for each column, and a spreadsheet may save 16,384.


class Delimited(Source):
    is_trimmed = True

    def __init__(self, file: File, header: Header, reading: Reading) -> None:
        self.file, self.header, self.reading = file, header, reading
        self.come_from(file)
        self.implies_point = header.delimiter == ","
        self.columns = header.columns
        self.head = [row for row in (*header.rows, header.last_row) if row and len(row) >= len(self.columns)]
        self.dates = dated(header.rows[:20], len(self.columns))
        self.is_escaped = self.is_exported

    def rows(self) -> Iterator[Row]:
        return Judge(self.name, self.header, ()).rows(every_row(self.name, self.file.path, self.header))

    def fetch(self, wants: Sequence[Want]) -> None:
        self.text = with_one_line_end(self.file, self.header.delimiter, self.reading)
        if self.header.usual_width != self.header.width:  # DuckDB would take long to reject all of them.
            Judge(self.name, self.header, wants).try_first_lines(self.text.path)

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        self.reading.progress(f"Reading {self.name}", None)
        if self.header.width > WIDEST or self.text.has_split_quotes:
            return f"FROM {self._judged(session, wants, every_row(self.name, self.text.path, self.header))}"
        rejects = session.reserved_name()
        try:
            table = session.temporary(self._read_csv(session, wants, rejects))
        except duckdb.Error as error:
            if "CSV" not in str(error).partition("\n")[0]:
                raise
            raise stray_quotes(self.name) from None
        first, count, any_odd = session.row(f"SELECT coalesce(min(rowid), 0), count(*), bool_or(is_odd) FROM {table}")
        rows = f"(SELECT *, rowid - {first} + 1 AS number FROM {table})"
        cells, skip = ", ".join(f"c{index}" for index in range(len(wants))), self.header.lines
        # Reading the table again costs less than copying it.
        self.is_columnar = not any_odd and skip + count == self.text.lines
        if self.is_columnar:
            return f"SELECT rowid - ({first - 1 - skip}) AS line, {SOUND}, {cells} FROM {table} WHERE NOT is_blank"

        rejected = _spans(session, session.sql("load/delimited_rejects", rejects=f"temp.main.{rejects}"))
        odd = _spans(session, f"SELECT number, lines FROM {rows} WHERE is_odd ORDER BY number")
        walk = Walk(self.name, self.text.path, skip, count, rejected, odd)
        odd_rows = self._judged(session, wants, walk)
        lines = session.held(arrays.batch(line=np.asarray(walk.lines, np.int64)))
        return (
            f"SELECT line, {SOUND}, {cells} FROM {table} POSITIONAL JOIN {lines} WHERE NOT (is_odd OR is_blank) "
            f"UNION ALL FROM {odd_rows}"
        )

    def _judged(self, session: Session, wants: Sequence[Want], rows: Iterable[OddRow]) -> str:
        batches = row_batches(Judge(self.name, self.header, wants).rows(rows), wants, typed=False)
        return session.temporary(
            f"SELECT line, problem, excerpt, {_cleaned(wants, [f'c{index}' for index in range(len(wants))])} "
            f"FROM {session.stream(row_schema(wants, typed=False), batches)}"
        )

    def _read_csv(self, session: Session, wants: Sequence[Want], rejects: str) -> str:
        fields = [f"field_{at}" for at in range(self.header.width)]
        wanted, breaks = [fields[want.position] for want in wants], []
        odd = [f"{fields[-1]} IS NULL", *(f"{field} <> ''" for field in fields[len(self.columns) :])]
        if self.text.has_quotes:  # DuckDB sees a quote after one space, but not after two.
            odd += [f"""(prefix({field}, '  ') AND prefix(ltrim({field}, ' '), '"'))""" for field in wanted]
            breaks = [f"contains({field}, {literal(mark)})" for field in fields for mark in self.text.breaks]
        return session.sql(
            "load/delimited_rows", path=literal(self.reading.as_pattern(self.text.path)),
            columns=dict.fromkeys(fields, "VARCHAR"), delimiter=literal(self.header.delimiter),
            line_end=repr(self.text.line_end), longest=LONGEST_ROW + 1024, buffer=2 * LONGEST_ROW,
            rejects=literal(rejects), scans=literal(session.reserved_name()), fields=", ".join(fields),
            wanted=_cleaned(wants, wanted, self.text.is_printable), skip=self.header.records,
            paired=not self.text.has_open_quotes,
            has_breaks=" OR ".join(breaks) or "false", is_odd=" OR ".join(odd),
        )  # fmt: skip


def _cleaned(wants: Sequence[Want], cells: Sequence[str], is_printable: bool = False) -> str:
    return ", ".join(
        f"{cell if want.use == 'number' else trimmed(cell, is_printable)} AS c{index}"
        for index, (want, cell) in enumerate(zip(wants, cells, strict=True))
    )


def _spans(session: Session, query: str) -> Spans:
    firsts, seconds = (map(int, arrays.to_numpy(column)) for column in session.arrow(query).columns)
    return zip(firsts, seconds, strict=True)
