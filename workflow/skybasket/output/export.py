"""Writes any result, or a dataset's lines, to files."""

import itertools
import json
import math
from pathlib import Path

from skybasket.common.errors import InputError
from skybasket.common.sqltext import escaped, identifier, literal
from skybasket.loading.sources.base import LINE_COLUMNS
from skybasket.spec.values import text
from skybasket.store.datasets import Dataset, group_value
from skybasket.store.session import Session

FORMATS = ("csv", "parquet", "json", "jsonl", "xlsx", "spmf")
SUFFIXES = {f".{name}": name for name in FORMATS} | {".txt": "spmf", ".ndjson": "jsonl"}
SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
LINES = "(FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x1e')"


def format_for(path: Path, given: str | None) -> str:
    name = text(given, "format").lower() if given else SUFFIXES.get(path.suffix.lower())
    if name not in FORMATS:
        raise InputError(f"Cannot tell the format of {given or path}. Give --format one of: {', '.join(FORMATS)}.")
    return name


def table_format(path: Path) -> str:
    if (name := SUFFIXES.get(path.suffix.lower(), "spmf")) == "spmf":
        raise InputError(f"Cannot tell the format of {path}. End its name in one of: .{', .'.join(FORMATS[:-1])}.")
    return name


def _plain_number(decimal: str) -> str:
    return f"rtrim(rtrim({decimal}::VARCHAR, '0'), '.')"


def _csv_cell(name: str, kind: str) -> str:
    if kind.startswith("DECIMAL"):
        return _plain_number(name)
    if kind == "VARCHAR":
        return escaped(name)
    return f"to_json({name})" if kind.endswith("[]") else name


def _json_cell(name: str, kind: str) -> str:
    if kind.startswith("DECIMAL"):
        return _plain_number(name)
    value = f"CASE WHEN isfinite({name}) THEN {name} END" if kind == "DOUBLE" else name
    return f"coalesce(to_json({value})::VARCHAR, 'null')"


def write_table(session: Session, query: str, path: Path, format: str) -> None:
    """Write a query's rows in any format but SPMF's."""
    types, target = session.types(query), literal(str(path))
    if format == "parquet":
        session.execute(f"COPY ({query}) TO {target} (FORMAT parquet)")
    elif format == "csv":
        titles = session.row(f"SELECT {', '.join(escaped(literal(name)) for name in types)}")
        cells = ", ".join(
            f"{_csv_cell(identifier(name), kind)} AS {identifier(title)}"
            for (name, kind), title in zip(types.items(), titles, strict=True)
        )
        session.execute(f"COPY (SELECT {cells} FROM ({query})) TO {target} (FORMAT csv, HEADER)")
    elif format == "xlsx":
        from xlsxwriter.exceptions import FileCreateError

        try:
            _write_workbook(session, query, types, path)
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.
    else:
        # By hand, because DuckDB's JSON writer rounds decimals to floats and writes Infinity.
        members = " || ', ' || ".join(
            f"{literal(json.dumps(name) + ': ')} || {_json_cell(identifier(name), kind)}"
            for name, kind in types.items()
        )
        reader = session.connection.sql(f"SELECT '{{' || {members} || '}}' FROM ({query})").to_arrow_reader(1 << 15)
        opening, between, closing = ("[\n", ",\n", "\n]\n") if format == "json" else ("", "\n", "\n")
        with path.open("w", encoding="utf-8") as file:
            file.write(opening)
            for index, batch in enumerate(reader):
                file.write(between * bool(index) + between.join(batch.column(0).to_pylist()))
            file.write(closing)


def _write_workbook(session: Session, query: str, types: dict[str, str], path: Path) -> None:
    import xlsxwriter

    if session.value(f"SELECT count(*) FROM ({query})") > SHEET_ROWS:
        raise InputError(f"A sheet holds at most {SHEET_ROWS:,} rows. Export as CSV or Parquet, or add --limit.")
    cells = ", ".join(
        f"to_json({identifier(name)})" if kind.endswith("[]") else identifier(name) for name, kind in types.items()
    )
    result = session.execute(f"SELECT {cells} FROM ({query})")
    with xlsxwriter.Workbook(str(path), {"constant_memory": True, "tmpdir": str(path.parent)}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(itertools.chain([list(types)], iter(result.fetchone, None))):
            for column, value in enumerate(row):
                if isinstance(value, str) and len(value) > CELL_CHARACTERS:
                    raise InputError(f"A cell holds at most {CELL_CHARACTERS:,} characters. Export as CSV or Parquet.")
                if isinstance(value, str):
                    sheet.write_string(number, column, value)  # Never a formula or a link.
                elif isinstance(value, bool):
                    sheet.write_boolean(number, column, value)
                elif value is not None and math.isfinite(value):
                    sheet.write_number(number, column, value)


def write_spmf_patterns(session: Session, query: str, path: Path, with_support: bool) -> None:
    """As SPMF writes them. An id with white space or a # in it is put in JSON's quotes."""
    if not session.types(query).keys() >= {"items", "utility", "support", "group_key"}:
        raise InputError("SPMF's format holds only patterns. Give another --format.")
    items = (
        r"array_to_string(list_transform(items, lambda i: CASE WHEN regexp_matches(i, '[\s#\x00-\x1f]') "
        r"THEN to_json(i)::VARCHAR ELSE i END), ' ')"
    )
    group = "coalesce(' #GROUP: ' || to_json(group_key), '')"
    figures = "' #SUP:' || support || ' #UTILITY:'" if with_support else "' #UTIL: '"
    session.execute(
        f"COPY (SELECT {items} || {figures} || {_plain_number('utility')} || {group} "
        f"FROM ({query})) TO {literal(str(path))} {LINES}"
    )


def write_lines(session: Session, dataset: Dataset, path: Path, format: str) -> None:
    if format == "spmf":
        query = session.sql("results/spmf_dataset", dataset_id=dataset.dataset_id, unit=f"{dataset.unit:f}")
        session.execute(f"COPY ({query}) TO {literal(str(path))} {LINES}")
        return
    context = {"time": "time::VARCHAR"} if dataset.last_time else {}
    context |= {"customer": "customer"} if dataset.customers else {}
    context |= {
        f"level {name}" if name.lower() in (*LINE_COLUMNS, *context) else name: f"paths[{depth}]"
        for depth, name in enumerate(dataset.levels, 1)
    }
    own, groups = [*LINE_COLUMNS, *map(str.lower, context)], {name: group_value(name) for name in dataset.group_columns}
    columns = [
        *LINE_COLUMNS,
        *(f"{sql} AS {identifier(f'group {name}' if name.lower() in own else name)}" for name, sql in groups.items()),
        *(f"{sql} AS {identifier(name)}" for name, sql in context.items()),
    ]
    name = literal(dataset.dataset)
    paths = f"SELECT item, map(list(depth), list(name)) AS paths FROM {session.mining}.item_categories"
    rows = (
        f"SELECT {', '.join(columns)} FROM {session.mining}.lines "
        f"LEFT JOIN ({paths} WHERE dataset = {name} GROUP BY item) USING (item) WHERE dataset = {name}"
    )
    write_table(session, f"{rows} ORDER BY transaction, item", path, format)
