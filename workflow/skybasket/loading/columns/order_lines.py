"""Chooses the columns of a source of order lines."""

import re

from skybasket.common.errors import InputError
from skybasket.common.wording import plain
from skybasket.loading.columns import context, earning, exports, hints
from skybasket.loading.columns.chooser import Chooser, MissingColumns, is_expression, named, named_once, no_column
from skybasket.loading.columns.layout import Layout
from skybasket.loading.expressions import syntax
from skybasket.loading.expressions.expression import Expression
from skybasket.loading.names import LIST_NAMES, NAMES, RARER_NAMES, plain_names, usual
from skybasket.loading.request import Request
from skybasket.loading.sources.base import Source
from skybasket.loading.sources.window import Window, WindowColumns
from skybasket.spec.options import ReadOptions


def line_chooser(options: ReadOptions) -> Chooser:
    earning.check_options(options)
    key = options.transaction
    given = {role: getattr(options, role, None) for role in NAMES} | {"transaction": key[0] if len(key) == 1 else None}
    names = {role: (*NAMES[role], *RARER_NAMES.get(role, ())) for role in NAMES}
    chooser = Chooser(names, given, {"revenue": "utility"})
    for role, texts in {"transaction": key, "utility": (options.utility.strip(),) if options.utility else ()}.items():
        chooser.expect(role, [text for text in texts if len(texts) > 1 or not re.fullmatch(r"[\w ]*", text)])
    if options.split and not options.item:
        chooser.tiers["item"].insert(0, plain_names(LIST_NAMES) - {"basket"})
        chooser.tiers["item"].append({"basket"})
    return chooser


def line_layout(source: Source, chooser: Chooser, request: Request) -> Layout:
    options, export = request.options, exports.export_with(source.columns) if source.shape == "lines" else None
    key = list(options.transaction or source.key_columns or (exports.key_of(export, source.columns) if export else ()))
    missing = [
        role
        for role, is_given in (("transaction", key), ("item", options.item))
        if not (is_given or role in source.roles or chooser.candidates(source, role))
    ]
    if missing:
        raise MissingColumns(source, chooser, missing)

    layout = Layout({}, export=export)
    _add_key(layout, source, chooser, key)
    _add_item(layout, source, chooser)
    _add_earning(layout, source, chooser, options)
    _add_label(layout, source, chooser, options)
    if options.where:
        layout.where = Expression("--where", options.where)
    _add_groups(layout, source, options)
    grouped = [at for group in layout.groups.values() for at in named(source, syntax.column(group.tree) or "")]
    layout.kept, layout.time = context.choose(source, options, request.continued, layout.roles, grouped)
    if changed_at := request.changing.changed_at:
        if (position := named_once(source, changed_at)) is None:
            raise no_column(source, changed_at, "--changed-at")
        layout.kept["changed_at"] = position
    layout.window = request.window and _window_columns(source, layout, request.window)
    for name in (name for expression in layout.expressions for name in syntax.names(expression.tree)):
        if (at := named_once(source, name)) is not None:
            layout.mentioned[name.lower()] = at
    if source.shape == "lines":
        layout.hints = hints.hint_columns(source, chooser, layout, request)
        layout.statuses = hints.status_columns(source, layout, request)
    return layout


def _window_columns(source: Source, layout: Layout, window: Window) -> WindowColumns | None:
    """Only DuckDB can work out an expression, so a key or a time that is one leaves the source to be read whole."""
    key = [named_once(source, syntax.column(part.tree) or "") for part in layout.key] or [layout.roles["transaction"]]
    positions = [at for at in key if at is not None]
    if positions != key or "time" not in layout.kept:
        return None
    return WindowColumns(window, positions, layout.kept["time"], layout.kept.get("changed_at"))


def _add_key(layout: Layout, source: Source, chooser: Chooser, key: list[str]) -> None:
    if "transaction" in source.roles:
        layout.roles["transaction"] = source.roles["transaction"]
    elif len(key) > 1 or (key and is_expression(source, key[0])):
        if len(set(map(plain, key))) < len(key):
            raise InputError("--transaction names the same column twice.")
        layout.key = [_column_or_expression(source, "--transaction", text) for text in key]
    else:
        layout.roles["transaction"] = chooser.choose(source, "transaction")


def _add_item(layout: Layout, source: Source, chooser: Chooser) -> None:
    layout.roles["item"] = source.roles["item"] if "item" in source.roles else chooser.choose(source, "item")
    if layout.roles.get("transaction") == layout.roles["item"]:
        raise InputError("--transaction and --item name the same column.")


def _add_earning(layout: Layout, source: Source, chooser: Chooser, options: ReadOptions) -> None:
    if not (money := earning.choose(source, chooser, options)):
        raise MissingColumns(source, chooser, ["utility"])
    layout.earning = money
    layout.roles |= money.roles
    if money.expression and not money.roles:
        layout.utility = Expression("--utility", money.expression, gives_number=True)
    if money.discount:
        layout.discount = Expression("the discount", money.discount, gives_number=True)
    if text := money.order_discount:
        sql = _column_or_expression(source, "--order-discount", text).sql
        layout.order_discount = Expression("--order-discount", sql, gives_number=True)


def _add_label(layout: Layout, source: Source, chooser: Chooser, options: ReadOptions) -> None:
    in_catalog = options.label and options.catalog is not None and not named(source, options.label)
    if in_catalog or options.split or source.shape == "matrix":
        return
    if options.label:
        layout.roles["label"] = chooser.choose(source, "label")
    elif labels := chooser.candidates(source, "label", layout.roles.values()):
        layout.roles["label"] = labels[0]
    if "label" in layout.roles and not options.item:
        # In a shop's export, and beside a column called Item, a SKU is optional.
        layout.label_as_item = bool(layout.export) or usual(source.columns[layout.roles["label"]]) == "item"


def _add_groups(layout: Layout, source: Source, options: ReadOptions) -> None:
    for group in options.group:
        name, expression = _group(source, group)
        if name in layout.groups:
            raise InputError("--group names the same column twice.")
        layout.groups[name] = expression


def _column_or_expression(source: Source, option: str, text: str) -> Expression:
    if is_expression(source, text):
        return Expression(option, text)
    if not (found := named(source, text)):
        raise no_column(source, text, option)
    return Expression(option, syntax.as_column(source.columns[found[0]]))


def _group(source: Source, text: str) -> tuple[str, Expression]:
    if not named(source, text) and (aliased := re.fullmatch(r"(?is)(.+)\s+AS\s+(\w+)", text)):
        return aliased[2], Expression("--group", aliased[1])
    name = text if is_expression(source, text) or not named(source, text) else source.columns[named(source, text)[0]]
    return name, _column_or_expression(source, "--group", text)
