"""A run as one SVG picture, for a notebook or a slide."""

import os
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skybasket.common.errors import InputError
from skybasket.common.templates import template
from skybasket.common.wording import counted, in_group, one_line
from skybasket.output.report.entries import Record, item_names, name_of
from skybasket.output.report.scatter import Scatter
from skybasket.output.report.vocabulary import figures_of, money_of, title_of
from skybasket.output.target import Inputs, replacing
from skybasket.spec.columns import KINDS, PATTERNS
from skybasket.spec.formats import as_text
from skybasket.spec.options import Selection
from skybasket.spec.values import file_path
from skybasket.store import datasets, results
from skybasket.store.excerpt import Excerpt
from skybasket.store.runs import RunRow
from skybasket.store.session import Session

MOST_DOTS = 1000
LINE = 76  # Characters that fit across, even as capitals.
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Picture:
    svg: str = field(repr=False)
    _inputs: Inputs = field(repr=False)

    def _repr_svg_(self) -> str:
        return self.svg

    def save(self, path: str | os.PathLike[str]) -> None:
        if (target := file_path(path, "path")).suffix.lower() != ".svg":
            raise InputError(f"A picture is written as SVG, so its name must end in .svg, unlike {target.name!r}.")
        with replacing(target, self._inputs) as draft:
            draft.write_text(self.svg, encoding="utf-8")


def draw(session: Session, run: RunRow, kind: str | None, selection: Selection) -> Picture:
    kind = ("skyline" if run["mode"] == "skyline" else "bars") if kind is None else kind
    if kind not in ("bars", "skyline"):
        raise InputError(f'kind must be "bars" or "skyline", not {kind!r}.')
    if kind == "skyline" and KINDS[run["mode"]] is not PATTERNS:
        raise InputError(f"Only patterns have a skyline, and run {run['run_id']} has {run['mode']}.")
    parts = (_skyline if kind == "skyline" and run["pattern_count"] else _bars)(session, run, selection)
    svg = template("output.report", "picture.svg").render(parts, title=_wrapped(title_of(run), LINE - 16))
    return Picture(NOT_IN_XML.sub("\ufffd", svg), datasets.input_files(session))


def _wrapped(text: str, width: int = LINE) -> list[str]:
    return textwrap.wrap(one_line(text), width)


def _names(session: Session, run: RunRow, records: Sequence[Record]) -> list[str]:
    names = item_names(records, results.names_apart(session, run["run_id"]))
    return [name_of(record, names) for record in records]


def _bars(session: Session, run: RunRow, selection: Selection) -> dict[str, Any]:
    kind = KINDS[run["mode"]]
    records = session.records(results.query(session, run, replace(selection, sort=kind.lead)))
    figure = next(one for one in figures_of(run) if one.name == kind.lead)
    values = [float(record[kind.lead]) for record in records]
    low, high = min(0, *values, 0), max(0, *values, 0)
    texts = as_text(figure.format, [record[kind.lead] for record in records])
    bars = [
        {
            "name": _wrapped(name if record["group_key"] is None else f"{record['group_key']}: {name}"),
            "start": (min(value, 0) - low) / (high - low or 1), "length": abs(value) / (high - low or 1),
            "is_loss": value < 0, "text": f"{text}, {counted(record['support'], 'order')}",
        }
        for record, name, value, text in zip(records, _names(session, run, records), values, texts, strict=True)
    ]  # fmt: skip
    subtitle = f"{figure.title} of the best {len(bars):,} of {counted(run['pattern_count'], kind.noun)}"
    return {
        "subtitle": _wrapped(subtitle if bars else f"There is no {kind.noun} to show."),
        "bars": bars,
        "scatter": None,
    }


def _skyline(session: Session, run: RunRow, selection: Selection) -> dict[str, Any]:
    """Of one group: by default the one that earns most."""
    excerpt = Excerpt(session, run, 1)
    chosen = Selection(group=excerpt.covered[0] if selection.group is None else selection.group)
    steps = excerpt.steps()
    queries = (replace(chosen, limit=MOST_DOTS), "true"), (chosen, f"pattern_id IN (SELECT unnest({list(steps)}))")
    found = (one for asked in queries for one in session.records(results.query(session, run, *asked)))
    if not (records := list({one["pattern_id"]: one for one in found}.values())):
        return _bars(session, run, selection)
    scatter, money, total = Scatter(records, steps), money_of(run), excerpt.counts[chosen.group]
    dots = [dot.cells | {"name": name} for dot, name in zip(scatter.dots, _names(session, run, records), strict=True)]
    subtitle = f"{len(records):,} of " * (len(records) < total) + counted(total, "pattern")
    return {
        "subtitle": _wrapped(subtitle + in_group(chosen.group)), "bars": [],
        "scatter": scatter, "money": money, "dots": sorted(dots, key=lambda dot: dot["r"]),
        "key": sorted((dot["mark"], dot["colour"], _wrapped(dot["name"])) for dot in dots if dot["mark"]),
    }  # fmt: skip
