"""Prints runs, and records of any kind as their columns say."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skybasket.cli import terminal
from skybasket.common.wording import counted, flag
from skybasket.spec.columns import Column

if TYPE_CHECKING:
    from skybasket.api.run import Run

PREVIEW = 20  # The rows that a command shows unless it is told otherwise.
FORMATS: dict[str | None, Callable[[Any], Any]] = {
    "percent": terminal.percent, "cents": terminal.cents, "mark": lambda value: "yes" if value else None,
    "worth": lambda value: terminal.Drawing(f"{value:,.2f}"), "estimate": terminal.estimate,
    "verdict": {True: "yes", False: "no"}.get,
}  # fmt: skip


def options_text(run: Run) -> str:
    return " ".join(
        flag(name) + ("" if one is True else f" {one}")
        for name, value in run.asked().items()
        for one in (value if isinstance(value, list) else [value])
    )


def describe(run: Run) -> str:
    asked = f" ({text})" if (text := options_text(run)) else ""
    return f"Run {run.run_id} of {run.dataset}{asked}: {counted(run.pattern_count, run.kind.noun)}."


def print_records(
    columns: Sequence[Column], records: Sequence[Any], apart: Mapping[str, str] | None = None, ids: bool = False
) -> None:
    """A bundle is shown by its `ids`, or else by its labels and the names that tell shared ones `apart`.

    An aside gets a line of its own below the bundle.
    """

    def cell(record: Any, column: Column) -> Any:
        value = getattr(record, column.name)
        if column.format == "name":
            own = getattr(record, str(column.ids))
            return own if ids else (apart or {}).get(own, value)
        if column.ids:
            own, between = getattr(record, column.ids), ", " if column.format == "aside" else " + "
            names = own if ids else terminal.first_few(list(map((apart or {}).get, own, value)))
            return between.join(names)
        return FORMATS[column.format](value) if column.format in FORMATS else value

    rows, asides = [], [column for column in columns if column.format == "aside"]
    for record in records:
        rows.append({one.short: cell(record, one) for one in columns if one.short and one not in asides})
        for aside in (one for one in asides if getattr(record, one.name)):
            under = next(one.short for one in columns if one.format == "bundle")
            rows.append(dict.fromkeys(rows[-1]) | {str(under): terminal.Aside(f"{aside.short}: {cell(record, aside)}")})
    terminal.table(rows)


def print_items(columns: Sequence[Column], records: Sequence[Any]) -> None:
    """Records with an `item` and its `label`, which is shown only where it says more."""
    print_records(
        columns, [replace(one, label=None) if f" > {one.item}".endswith(f" > {one.label}") else one for one in records]
    )


def print_run(run: Run, records: Sequence[Any], ids: bool = False, complete: bool = False) -> None:
    terminal.say(describe(run))
    has_layers = run.metadata["parameters"].get("layers", 1) > 1
    columns = [column for column in run.kind.shown if has_layers or column.name != "layer"]
    print_records(columns, records, run.names_apart() if records else {}, ids)
    for line in run.legend() if records else ():
        terminal.say(line)
    if not complete and len(records) < (run.pattern_count or 0):
        terminal.notice(
            f"These are the first {len(records):,}. For more: skybasket show {run.run_id} --limit {5 * len(records)}"
        )


def print_removal(dataset: str | None, run_ids: Sequence[int], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"dropped_dataset": dataset, "dropped_runs": run_ids})
    else:
        terminal.say(f"Dropped {f'the dataset {dataset} and ' if dataset else ''}{counted(len(run_ids), 'run')}.")
