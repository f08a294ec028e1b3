"""All that the CLI prints. Users' text is shown literally: never as markup or as a terminal's escapes."""

import datetime
import logging
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from skybasket.common.jsontext import to_json
from skybasket.common.progress import Progress, silent
from skybasket.spec import formats

FITTED_ROWS = 1000  # Longer tables are not fitted to the terminal, which takes rich a millisecond a row.
ASIDE_MARK = "\x01"  # It holds an aside's place while a table is laid out. In users' text it would be escaped.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))))


def notice(text: str) -> None:
    print("\n".join(map(printable, text.split("\n"))), file=sys.stderr)


def failure(message: str, as_json: bool) -> None:
    notice(f"Error: {message}")
    if as_json:
        print(to_json({"status": "failed", "error": message}), flush=True)


def print_json(value: Any) -> None:
    print(to_json(value))


class Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        notice(self.format(record))


def _cells(values: Sequence[Any], exact: bool) -> list[str]:
    """A column as text. Its decimals all get the same number of places."""
    amounts = [value for value in values if isinstance(value, Decimal)]
    money = f"{{:.{formats.places_for(amounts)}f}}".format if exact else formats.money(amounts)

    def cell(value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, Aside):
            return ASIDE_MARK
        if isinstance(value, Decimal):
            return money(value)
        if isinstance(value, float) and not exact:
            return formats.mean(value)
        if isinstance(value, datetime.datetime) and not exact:
            return f"{value:%Y-%m-%d %H:%M}"
        if isinstance(value, list):
            return f"[{', '.join(map(cell, value))}]"
        return f"{value:,}" if type(value) is int and not exact else printable(str(value))

    return [cell(value) for value in values]


class Drawing(str):
    """A cell that is set as a figure is: on the right, and never broken over lines."""


class Aside(str):
    """The only cell of its row, which runs on across the columns after it."""


class _Cells(NamedTuple):
    title: str
    cells: list[str]
    figures: bool


def table(rows: Sequence[Mapping[str, Any]], exact: bool = False) -> None:
    """Print rows under their keys. Unless `exact`, numbers are rounded for reading and empty columns left out."""
    columns = []
    for name in rows[0] if rows else ():
        values = [row[name] for row in rows]
        if exact or any(value is not None for value in values):
            figures = all(isinstance(v, int | float | Decimal | Drawing | None) for v in values)
            columns.append(_Cells(printable(name), _cells(values, exact), figures))
    asides = (printable(value) for row in rows for value in row.values() if isinstance(value, Aside))
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 100_000
    for line in _unfitted(columns) if len(rows) > FITTED_ROWS else _fitted(columns, exact, width) if rows else ():
        if ASIDE_MARK in line:
            indent = " " * (line.index(ASIDE_MARK) + 2)
            line = textwrap.fill(next(asides), width, initial_indent=indent, subsequent_indent=indent + "  ")
        print(line)


def _fitted(columns: Sequence[_Cells], exact: bool, room: int) -> list[str]:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for title, cells, figures in columns:
        width = max(map(len, [*cells, *title.split()])) if figures else None
        grid.add_column(
            Text(title),
            justify="right" if figures else "left",
            overflow="fold",
            min_width=width,
            width=None if exact else width,
        )
    for row in zip(*(column.cells for column in columns), strict=True):
        grid.add_row(*map(Text, row))
    console = Console(width=room)
    with console.capture() as drawn:
        console.print(grid, crop=False)
    return drawn.get().removesuffix("\n").split("\n")


def _unfitted(columns: Sequence[_Cells]) -> list[str]:
    from rich.cells import cell_len

    padded = []
    for title, cells, figures in columns:
        texts = [title, *cells]
        lengths = [len(text) if text.isascii() else cell_len(text) for text in texts]
        width, pad = max(lengths), str.rjust if figures else str.ljust
        padded.append([pad(text, width + len(text) - length) for text, length in zip(texts, lengths, strict=True)])
    header, *lines = map("  ".join, zip(*padded, strict=True))
    return [header, "─" * cell_len(header), *lines]


def figure(write: Callable[[Any], str], value: Any) -> Drawing | None:
    return None if value is None else Drawing(write(value))


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)

        def update(activity: str, done: float | None) -> None:
            bar.tasks[0].total = None if done is None else 1
            # The share is an estimate. At its total rich would also stop the clock.
            bar.update(task, description=printable(activity), completed=min(done or 0, 0.99))

        yield update
