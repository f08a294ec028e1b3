"""Copies the wanted columns of all sources into one temporary table, with ids as trimmed text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skybasket.errors import InputError
from skybasket.loading.columns import Layout
from skybasket.sources.base import Source
from skybasket.store.session import Session

INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def is_number(kind: str) -> bool:
    return kind in (*INTEGERS, "UBIGINT", "HUGEINT", "FLOAT", "DOUBLE") or kind.startswith("DECIMAL")


def trimmed(text: str) -> str:
    """SQL for a text without white space at its ends, or NULL. Most cells take the cheap first branch."""
    return (
        f"CASE WHEN ascii({text}) BETWEEN 33 AND 126 AND ascii(right({text}, 1)) BETWEEN 33 AND 126 THEN {text} "
        rf"ELSE nullif(regexp_replace({text}, "
        rf"'^[\s\p{{Zs}}\x{{200B}}\x{{FEFF}}]+|[\s\p{{Zs}}\x{{200B}}\x1a\x00]+$', '', 'g'), '') END"
    )


def as_text(cell: str, kind: str) -> str:
    """SQL for a value as an id: 456.0 is 456, and NaN is nothing."""
    if kind in INTEGERS:
        return f"{cell}::VARCHAR"
    if is_number(kind):
        return rf"nullif(regexp_replace({cell}::VARCHAR, '\.0+$|(\.\d*[1-9])0+$', '\1'), 'nan')"
    return trimmed(f"{cell}::VARCHAR")


@dataclass
class Raw:
    """The table, or subquery, has `source`, `line`, `problem`, and a column for each of the layout's wants."""

    table: str
    types: dict[str, str]
    sources: Sequence[Source]
    layouts: Sequence[Layout]

    def column_name(self, role: str) -> list[str]:
        """What each source calls the column."""
        return [source.columns[layout.roles[role]] for source, layout in zip(self.sources, self.layouts, strict=True)]


def align(sources: Sequence[Source], layouts: Sequence[Layout]) -> None:
    """Make sure that several sources offer the same columns. A label that one lacks is left out of it."""
    for source, layout in zip(sources, layouts, strict=True):
        ours, theirs = ({*each.roles, *each.mentioned} - {"label"} for each in (layout, layouts[0]))
        if ours != theirs:
            raise InputError(
                f"{source.name} and {sources[0].name} do not have the same columns: only one of them has "
                f"{', '.join(sorted(ours ^ theirs))}. Load one, then add the other with --append."
            )


def _undo_floats(session: Session, table: str, source: int, role: str) -> None:
    """If every id in a column is like 456.0, it was saved from floats. Otherwise such an id is meant as typed."""
    if not session.rows(
        rf"FROM {table} WHERE source = {source} AND NOT regexp_full_match({role}, '[1-9]\d*\.0|0\.0') LIMIT 1"
    ):
        session.execute(f"UPDATE {table} SET {role} = {role}[:-3] WHERE source = {source}")


def copy_raw(session: Session, sources: Sequence[Source], layouts: Sequence[Layout], numbered: int = 0) -> Raw:
    """`numbered` is how many transactions come before those of sources that only number theirs."""
    table, alone = "", len(sources) == 1
    for index, (source, layout) in enumerate(zip(sources, layouts, strict=True)):
        wants = layout.wants()
        rows = source.select(session, list(wants.values()))
        kinds, columns = session.types(rows), {}
        for position, (name, want) in enumerate(wants.items()):
            cell, kind = f"c{position}", kinds[f"c{position}"]
            if want.use == "text" and kind.endswith(("]", ")")) and not kind.startswith(("DECIMAL", "ENUM")):
                raise InputError(f"The {name} column of {source.name} holds {kind}. Give each item a row of its own.")
            if name == "transaction" and source.is_numbered:
                cell = f"({cell} + {numbered})"
            if alone and kind in INTEGERS and want.use != "other" and name != "label":
                columns[name] = cell  # Whole numbers join faster than their text.
            elif want.use == "number":
                as_is = f"{cell}::VARCHAR"
                columns[name] = as_is if not is_number(kind) else cell if alone else f"chr(1) || {as_is}"
            elif (want.use == "other" and not source.is_text) or (source.is_trimmed and kind == "VARCHAR"):
                columns[name] = cell
            else:
                columns[name] = as_text(cell, kind)
        if any("label" in each.roles for each in layouts):
            columns.setdefault("label", "NULL::VARCHAR")
        picked = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        query = f"SELECT {index} AS source, line, problem, {picked} FROM ({rows})"
        if table:
            session.execute(f"INSERT INTO {table} BY NAME {query}")
        else:
            table = f"({query})" if alone and source.is_columnar else session.temporary(query)
        if source.is_text and not source.is_numbered:
            for role in {"transaction", "item"} & wants.keys():
                _undo_floats(session, table, index, role)
        if source.is_numbered and not alone:
            numbered += session.value(f"SELECT count(DISTINCT line) FROM {table} WHERE source = {index}")
    return Raw(table, session.types(f"FROM {table}"), sources, layouts)
