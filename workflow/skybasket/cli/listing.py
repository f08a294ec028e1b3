"""Prints runs, and records of any kind as their columns say."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from skybasket.cli import terminal
from skybasket.cli.params import Given, opened
from skybasket.common.wording import counted, flag
from skybasket.spec import formats
from skybasket.spec.columns import BUNDLES, Column

if TYPE_CHECKING:
    from skybasket.api.run import Run
    from skybasket.api.warehouse import Warehouse

PREVIEW = 20  # The rows that a command shows unless it is told otherwise.


def options_text(run: Run) -> str:
    return " ".join(
        flag(name) + ("" if one is True else f" {one}")
        for name, value in run.asked().items()
        for one in (value if isinstance(value, list) else [value])
    )


def describe(run: Run) -> str:
    asked = f" ({text})" if (text := options_text(run)) else ""
    named = f', named "{run.name}",' if run.name else ""
    return f"Run {run.run_id}{named} of {run.dataset}{asked}: {counted(run.pattern_count, run.kind.noun)}."


def print_records(
    columns: Sequence[Column], records: Sequence[Any], apart: Mapping[str, str] | None = None, ids: bool = False
) -> None:
    """A bundle is shown by its `ids`, or else by its first labels. An aside gets a line of its own below it."""
    values, texts = [one if isinstance(one, dict) else vars(one) for one in records], {}
    for column in (one for one in columns if one.short):
        shown = replace(column, name=column.ids) if ids and column.ids else column
        own = formats.cells(shown, values, {}) if ids else formats.cells(shown, values, apart or {}, formats.first_few)
        kind = str if column.format in formats.WORDS else terminal.Drawing
        texts[column] = [kind(text) if text else None for text in own]
    rows, asides = [], [column for column in texts if column.format == "aside"]
    for at in range(len(values)):
        rows.append({str(one.short): own[at] for one, own in texts.items() if one not in asides})
        for aside in (one for one in asides if texts[one][at]):
            under = next(str(one.short) for one in columns if one.format == "bundle")
            rows.append(dict.fromkeys(rows[-1]) | {under: terminal.Aside(f"{aside.short}: {texts[aside][at]}")})
    terminal.table(rows)


def print_items(columns: Sequence[Column], records: Sequence[Any]) -> None:
    """Records with an `item` and its `label`, which is shown only where it says more."""
    print_records(
        columns, [replace(one, label=None) if f" > {one.item}".endswith(f" > {one.label}") else one for one in records]
    )


def print_run(run: Run, records: Sequence[Any], apart: Mapping[str, str], ids: bool = False) -> None:
    terminal.say(describe(run))
    print_records(run.shown, records, apart, ids)
    for line in run.legend(flags=True) if records else ():
        terminal.say(line)


def print_new_run(db: Given, start: Callable[[Warehouse], Run], as_json: bool, rows: int = PREVIEW) -> None:
    """Nothing is printed while the file is held, since a pager may never read it."""
    with opened(db) as warehouse, warehouse.lingering():
        run = start(warehouse)
        in_json = {"bundles": run.patterns()} if as_json and run.kind is BUNDLES else {}
        records = [] if as_json else run.preview(rows)
        apart, advice = run.names_apart() if records else {}, run.advice(flags=True)
    terminal.print_json(run.metadata | in_json) if as_json else print_run(run, records, apart)
    if not as_json and len(records) < len(run):
        groups = len({record.group_key for record in records} - {None})
        which = f"best of {counted(groups, 'group')}" if groups > 1 else f"first {len(records):,}"
        more = "--group GROUP" if groups > 1 else f"--limit {5 * len(records)}"
        terminal.notice(f"These are the {which}. For more: skybasket show {run.run_id} {more}")
    for line in advice:
        terminal.notice(line)


def print_removal(dataset: str | None, run_ids: Sequence[int], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"dropped_dataset": dataset, "dropped_runs": run_ids})
    else:
        terminal.say(f"Dropped {f'the dataset {dataset} and ' if dataset else ''}{counted(len(run_ids), 'run')}.")
