"""A sheet of a workbook, whose cells are typed one by one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from skybasket.common.errors import InputError, near_matches
from skybasket.loading.dates import dated
from skybasket.loading.sources.base import (
    File,
    Flaw,
    Reading,
    Row,
    Source,
    Want,
    best_header,
    cell_text,
    is_blank,
    streamed,
)
from skybasket.loading.sources.formulas import uncalculated_cells
from skybasket.loading.sources.sparse_sheets import compacted
from skybasket.store.session import Session

UNCALCULATED = "has a formula that was never calculated; open the file in a spreadsheet and save it"
SHORT_OF = 1e15  # A spreadsheet keeps 15 digits of a number.


def _are_rounded(cells: Iterable[Any]) -> bool:
    long = {cell for cell in cells if type(cell) in (float, int) and cell >= SHORT_OF}
    return any(cell > 2**53 for cell in long) or (len(long) > 1 and all(cell % 10 == 0 for cell in long))


class Workbook(Source):
    def __init__(self, file: File, reading: Reading) -> None:
        from python_calamine import CalamineError, CalamineWorkbook

        self.come_from(file)
        self.grid = compacted(file, reading)
        try:
            with self.grid.path.open("rb") as stream:
                book = CalamineWorkbook.from_filelike(stream)
            names = book.sheet_names
            if reading.sheet is not None:
                names = [name for name in names if name.strip().casefold() == reading.sheet.strip().casefold()]
                if not names:
                    raise InputError(
                        f"{file.name} has no sheet {reading.sheet!r}.{near_matches(reading.sheet, book.sheet_names)} "
                        f"Give --sheet one of: {', '.join(book.sheet_names)}."
                    )
            self.has_merges = b"opendocument" not in file.head[:100]  # The library cannot read those of an ods file.
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=self.has_merges) for name in names}
        except CalamineError as error:
            raise InputError(
                f"{file.name} is not a workbook that can be read ({error}). Save it as xlsx, or unzip it."
            ) from None

        tops = {
            name: [[cell_text(cell, "text") or "" for cell in row] for row in sheet.to_python(False, nrows=100)]
            for name, sheet in sheets.items()
        }
        headers = {name: best_header(rows, reading) for name, rows in tops.items() if rows}
        if not headers:
            raise InputError(f"{file.name} is empty.")
        best = max(score for (score, _), _ in headers.values())
        likely = [name for name, ((score, _), _) in headers.items() if score >= min(best, reading.enough)]
        if len(likely) > 1:
            raise InputError(
                f"{file.name} has several sheets that could be meant: {', '.join(likely)}. Choose with --sheet."
            )
        self.sheet, self.header = sheets[likely[0]], headers[likely[0]][1]
        self.columns = [name.strip() for name in tops[likely[0]][self.header]]
        self.head = tops[likely[0]][self.header + 1 :]
        self.dates = dated(self.head[:20], len(self.columns))
        if reading.shape == "baskets":
            self.header = -1

    def select(self, session: Session, wants: Sequence[Want]) -> str:
        return streamed(session, self._rows(wants), wants)

    def rows(self) -> Iterator[Row]:
        return self._rows([Want(at, "any", additive=True) for at in range(len(self.columns))])

    def _rows(self, wants: Sequence[Want]) -> Iterator[Row]:
        from python_calamine import CellError

        rows: list[list[Any]] = self.sheet.to_python(False, preserve_errors=True)
        filled = [index for index in range(self.header + 1, len(rows)) if not is_blank(rows[index])]
        self._fill_merged(rows, {want.position for want in wants} - {want.position for want in wants if want.additive})
        ids = (want.position for want in wants if want.use != "number")
        self.rounded = {at for at in ids if _are_rounded(rows[index][at] for index in filled)}
        needed = {want.position for want in wants if not want.optional}
        uncalculated = {row: at for row, at in uncalculated_cells(self.grid.path, self.sheet.name) if at in needed}
        for index in filled:
            row, problem = rows[index], None
            if index in uncalculated:
                problem = Flaw(UNCALCULATED, self.columns[uncalculated[index]])
            if CellError in map(type, row):
                errors = [row[at].value for at, _, optional, _ in wants if type(row[at]) is CellError and not optional]
                problem = Flaw("is a formula's error", errors[0]) if errors else problem
                row = [None if type(cell) is CellError else cell for cell in row]
            yield self.grid.rows[index] + 1, problem, row

    def _fill_merged(self, rows: list[list[Any]], columns: set[int]) -> None:
        """A cell that is merged over several rows is shown in them all, but stored in the first."""
        for (top, left), (bottom, _) in self.sheet.merged_cell_ranges if self.has_merges else ():
            first, end = bisect_left(self.grid.rows, top), bisect_left(self.grid.rows, bottom + 1)
            column = bisect_left(self.grid.columns, left)
            if first > self.header and column in columns and self.grid.columns[column] == left:
                for row in rows[first + 1 : end]:
                    row[column] = rows[first][column]
