"""Writes the report. The best rows are in its HTML. All rows are also packed in it, for its script to search and sort.

The script fills copies of the same templates, in which each `{name}` is a slot for a row's cell of that name.
"""

import base64
import calendar
import gzip
import hashlib
import itertools
import json
import math
import shlex
from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from skybasket.common.sqltext import folder
from skybasket.common.templates import template
from skybasket.output.report.contents import Contents, Panel
from skybasket.output.report.findings import caution
from skybasket.output.report.vocabulary import criteria, money_of, title_of
from skybasket.spec.formats import WORDS
from skybasket.store.excerpt import fair_share

PACKAGE = "output.report"
LISTED_ROWS, LISTED_ITEMS, LISTED_GROUPS = 150, 1_000, 60  # Without scripts.
PRINTED_OPEN = 20  # Up to this many rows print with their details.

Cells = dict[str, Any]


class _Slots(Cells):
    def __missing__(self, name: str) -> str:
        return f"{{{name}}}"


def render(contents: Contents, database: str | None) -> str:
    """`database` is the name of its file, for the commands that the page offers. One in memory has none."""
    run, panels, files = contents.run, contents.panels, folder(PACKAGE) / "templates"
    style, script = ((files / name).read_text(encoding="utf-8") for name in ("report.css", "report.js"))
    labels, noun = _period_labels(contents), contents.kind.noun
    target = database and f"{run['run_id']} --db {shlex.quote(database)}"
    export = f"skybasket export {target} --output {noun}s.csv" if target else f'run.export("{noun}s.csv")'
    context = {
        "c": contents, "run": run, "noun": noun, "money": money_of(run), "words": WORDS, "export": export,
        "span": " to ".join(_period_name(name) for name in contents.breakdown.periods[:: len(labels) - 1])
        if contents.breakdown and labels else "",
    }  # fmt: skip
    macros: Any = template(PACKAGE, "panel.html").make_module(context)
    starts = [0, *itertools.accumulate(len(panel.entries) for panel in panels)]
    listed = _listed(panels)
    sections = {
        at: macros.panel(at, panel, _views(contents, panel, listed.get(at, ()), starts[at], labels))
        for at, panel in enumerate(panels)
    }
    shown = sum(map(len, listed.values()))
    return template(PACKAGE, "page.html").render(
        context, title=title_of(run), caution=caution(run), criteria=criteria(run), macros=macros, shown=shown,
        sections={at: sections[at] for at in sorted(listed)}, prints_open=shown <= PRINTED_OPEN,
        slots=_Slots(parts=[_Slots()], periods=[_Slots()]), style=Markup(style), script=Markup(script),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=_packed(contents, target, labels, {at: html for at, html in sections.items() if at not in listed}),
    )  # fmt: skip


def _listed(panels: Sequence[Panel]) -> dict[int, list[int]]:
    """By panel, the rows that are in the HTML: the best of the largest groups, or the best and those with a letter."""
    largest = sorted(range(len(panels)), key=lambda at: -panels[at].earned)[:LISTED_GROUPS]
    firsts = [entry for at in largest for entry in panels[at].entries[:LISTED_ROWS]]
    room = min(LISTED_ROWS, LISTED_ITEMS * len(firsts) // max(sum(len(entry.ids) for entry in firsts), 1))
    each = fair_share([len(panels[at].entries) for at in largest], room)
    return {
        at: [
            row for row, entry in enumerate(panels[at].entries)
            if row < each or (len(panels) == 1 and entry.cells.get("mark"))
        ]
        for at in largest
    }  # fmt: skip


def _views(contents: Contents, panel: Panel, rows: Sequence[int], start: int, labels: Sequence[str]) -> list[Cells]:
    """What the templates are given for some rows of a group. `viewsOf` in report.js makes the same."""
    views = []
    for row, bar in zip(rows, _bars([panel.entries[row].cells[contents.kind.lead] for row in rows]), strict=True):
        entry = panel.entries[row]
        names = [contents.names[item] for item in entry.ids]
        shares = [support / size if size else 0 for support, size in zip(entry.supports, panel.sizes, strict=True)]
        parts = zip(entry.ids, names, _bars(entry.parts), strict=False)
        periods = zip(labels, entry.supports, _lengths(shares), strict=True)
        views.append(entry.cells | bar | {
            "row": start + row, "name": entry.name, "brief": entry.brief,
            "evidence": entry.evidence.format_map(entry.cells),
            "parts": [{"item": name, "id": _id_beside(item, name)} | own for item, name, own in parts],
            "periods": [{"label": label, "orders": f"{count:,}", "length": height} for label, count, height in periods],
        })  # fmt: skip
    return views


def _bars(amounts: Sequence[str]) -> list[Cells]:
    lengths = _lengths([float(text.replace(",", "")) for text in amounts])
    return [
        {"amount": text, "length": length, "sign": "loss" if text.startswith("-") else "gain"}
        for text, length in zip(amounts, lengths, strict=True)
    ]


def _lengths(values: Sequence[float]) -> list[int]:
    longest = max(map(abs, values), default=0) or 1
    return [math.ceil(abs(value) / longest * 100) for value in values]


def _id_beside(item: str, name: str) -> str:
    return "" if item == name or name.endswith(f"({item})") else item


def _period_name(name: str) -> str:
    year, _, part = name.partition("-")
    return f"{calendar.month_abbr[int(part)] if part.isdigit() else part} {year}".strip()


def _period_labels(contents: Contents) -> list[str]:
    return [_period_name(name).split()[0] for name in (contents.breakdown.periods if contents.breakdown else ())]


def _packed(contents: Contents, target: str | None, labels: Sequence[str], unlisted: dict[int, str]) -> str:
    """JSON by columns, which compresses well."""
    entries = [entry for panel in contents.panels for entry in panel.entries]
    codes = {item: code for code, item in enumerate(contents.names)}
    data = {
        "run": target, "noun": contents.kind.noun, "total": contents.run["pattern_count"],
        "lead": contents.kind.lead, "asked": criteria(contents.run), "page": LISTED_ROWS, "periods": labels,
        "items": {
            "name": list(contents.names.values()),
            "id": [_id_beside(*pair) for pair in contents.names.items()],
            "word": list(map(shlex.quote, codes)),
            "total": list(map(contents.item_counts.get, codes)),
        },
        "groups": [
            {
                "key": panel.key, "word": panel.key and shlex.quote(panel.key), "total": panel.total,
                "held": len(panel.entries), "sizes": panel.sizes, "html": unlisted.get(at),
            }
            for at, panel in enumerate(contents.panels)
        ],
        "cells": {name: [entry.cells[name] for entry in entries] for name in (entries[0].cells if entries else ())},
        "own": [[codes[item] for item in entry.ids] for entry in entries],
        "addOns": [[codes[item] for item in entry.add_ons] for entry in entries],
        **{name: [getattr(entry, name) for entry in entries] for name in ("evidence", "parts", "supports")},
    }  # fmt: skip
    return base64.b64encode(gzip.compress(json.dumps(data, separators=(",", ":")).encode(), 6, mtime=0)).decode()
