"""Gathers the wanted columns of all sources in one table, with ids as trimmed text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from skybasket.common.errors import InputError
from skybasket.common.sqltext import literal, trimmed, unescaped
from skybasket.loading.columns.exports import NO_SKUS
from skybasket.loading.columns.inputs import Inputs
from skybasket.loading.columns.layout import Layout, StatusColumn
from skybasket.loading.rows.ids import Speller
from skybasket.loading.rows.table import RawTable
from skybasket.loading.sources.base import LIST_FIX, Source, Want
from skybasket.store import datasets
from skybasket.store.provenance import LatestChange
from skybasket.store.session import Session

INTEGERS = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT", "UTINYINT", "USMALLINT", "UINTEGER")


def is_number(kind: str) -> bool:
    return kind in (*INTEGERS, "UBIGINT", "HUGEINT", "FLOAT", "DOUBLE") or kind.startswith("DECIMAL")


def as_text(cell: str, kind: str) -> str:
    """SQL for a value as an id: 456.0 is 456, and NaN is nothing."""
    if kind in INTEGERS:
        return f"{cell}::VARCHAR"
    if is_number(kind):
        return rf"nullif(regexp_replace({cell}::VARCHAR, '\.0+$|(\.\d*[1-9])0+$', '\1'), 'nan')"
    return trimmed(f"{cell}::VARCHAR")


@dataclass(frozen=True)
class Raw:
    """The table, or subquery, has `source`, `line`, `problem`, `excerpt` and each of the layouts' wants."""

    table: str
    types: dict[str, str]
    sources: Sequence[Source]
    layouts: Sequence[Layout]
    parts: Sequence[str]  # The temporary tables that hold it.

    @property
    def layout(self) -> Layout:
        """All have the same roles and expressions."""
        return self.layouts[0]

    @property
    def statuses(self) -> dict[str, StatusColumn]:
        """Those of all sources, by their staged names."""
        return {staged: column for layout in self.layouts for staged, column in layout.statuses.items()}

    def hints(self, *kinds: str) -> dict[str, str]:
        """What the hints of some kinds are called, by their staged names."""
        return {
            staged: source.columns[hint.position]
            for source, layout in zip(self.sources, self.layouts, strict=True)
            for staged, hint in layout.hints.items()
            if hint.kind in kinds
        }

    def title(self, staged: str) -> str:
        """What the first source that has a staged column calls it."""
        return next(filter(None, self.column_name(staged)), "")

    def is_rounded(self, staged: str) -> bool:
        wants = (layout.wants().get(staged) for layout in self.layouts)
        return any(want and want.position in one.rounded for one, want in zip(self.sources, wants, strict=True))

    def is_typed(self, staged: str) -> str:
        """SQL for whether a number column's cell was a number in its source, so that no decimal mark is in doubt."""
        if f"{staged}_typed" in self.types:
            return f"{staged}_typed"
        return "true" if is_number(self.types[staged]) else "false"

    def replaced_by(self, session: Session, query: str) -> Raw:
        """With the rows of a query of these."""
        table = session.temporary(query)
        session.drop(*self.parts)
        return replace(self, table=table, parts=[table])

    def column_name(self, staged: str) -> list[str]:
        """What each source calls a staged column, or nothing if it lacks it."""
        names = []
        for source, layout in zip(self.sources, self.layouts, strict=True):
            want, key = layout.wants().get(staged), layout.key if staged == "transaction" else ()
            key = [layout.time] if staged == "time" and layout.time else key
            names.append(source.columns[want.position] if want else " + ".join(part.sql for part in key))
        return names


@dataclass(frozen=True)
class Rows:
    """A load's rows, as they were written."""

    inputs: Inputs
    raw: Raw
    profits: Raw | None
    order_columns: Sequence[str] = ()  # Those whose values were copied from one line of each order to its others.
    first_day: date | None = None  # In a sync: the source's oldest, which may be before those of these rows.
    latest_change: LatestChange | None = None
    notes: Sequence[str] = ()


def read_rows(session: Session, inputs: Inputs) -> Rows:
    continued, lines, profits = inputs.request.continued, inputs.lines, inputs.profits
    numbered, stored = 0, {}
    if continued:
        stored = {role: datasets.ids_of(session, continued, role) for role in ("transaction", "item")}
    if continued and any(source.is_numbered for source in lines.sources):
        numbered = session.value(f"SELECT coalesce(max(TRY_CAST(id AS BIGINT)), 0) FROM ({stored['transaction']})")
    raw = copy_raw(session, lines.sources, lines.layouts, numbered, stored)
    items = {"item": f"SELECT item::VARCHAR AS id FROM {raw.table}"}
    return Rows(inputs, raw, copy_raw(session, profits.sources, profits.layouts, stored=items) if profits else None)


def _cell(source: Source, name: str, want: Want, cell: str, kind: str, as_integer: bool, alone: bool) -> str:
    if want.use == "text" and kind.endswith(("]", ")")) and not kind.startswith(("DECIMAL", "ENUM")):
        raise InputError(f"The {name} column of {source.name} holds {kind}. {LIST_FIX}")
    if kind == "TIMESTAMP WITH TIME ZONE" and want.use != "other":  # The connection's zone may be locked.
        cell, kind = f"timezone('UTC', {cell})", "TIMESTAMP"
    if as_integer and kind in INTEGERS and want.use != "other" and name != "label":
        return cell  # Whole numbers join faster than their text.
    if name == "time" and alone and kind.startswith(("DATE", "TIMESTAMP")):
        return cell
    if want.use == "number":
        if want.optional and alone and kind in ("DATE", "TIMESTAMP"):
            return cell
        return cell if alone and is_number(kind) else f"{cell}::VARCHAR"
    if want.use == "other" and not source.is_text:
        return cell
    text = cell if source.is_trimmed and kind == "VARCHAR" else as_text(cell, kind)
    return unescaped(text) if source.is_escaped else text


def _drop_headers(session: Session, table: RawTable, index: int, source: Source, wants: Mapping[str, Want]) -> None:
    """Files that were joined, and reports with pages, repeat their header."""
    forms = {form(name) for name in source.columns for form in (str, str.lower, str.upper, str.title, str.capitalize)}
    first = f"source = {index} AND item IN ({', '.join(map(literal, forms))})"
    if not session.rows(f"SELECT 1 FROM {table.name} WHERE {first} LIMIT 1"):
        return
    cells = {name: source.columns[want.position] for name, want in wants.items() if not want.optional}
    names = ", ".join(literal(name.lower()) for name in source.columns)
    suspects = " AND ".join([first, *(f"lower({trimmed(name)}) IN ({names})" for name in cells)])
    in_place = " AND ".join(f"lower({trimmed(name)}) = {literal(title.lower())}" for name, title in cells.items())
    found = session.rows(f"SELECT line, {in_place} FROM {table.name} WHERE {suspects} ORDER BY 2, 1 LIMIT 1")
    if found and not found[0][1]:
        raise InputError(
            f"Line {found[0][0]} of {source.name} is a header with the columns in another order. Save the two parts "
            "as files of their own, and name both."
        )
    if found:
        session.execute(f"DELETE FROM {table.writable()} WHERE {suspects}")


def copy_raw(
    session: Session, sources: Sequence[Source], layouts: Sequence[Layout], numbered: int = 0,
    stored: Mapping[str, str] | None = None,
) -> Raw:  # fmt: skip
    """`numbered` is how many transactions come before those of sources that only number theirs. `stored` has, by
    role, a query of the ids in the dataset that these lines continue."""
    alone, stored = len(sources) == 1, stored or {}
    spellers = [Speller(session, role, stored.get(role), len(sources)) for role in ("transaction", "item")]
    as_integer = alone and not any(speller.knows_floats for speller in spellers)
    all_wants = [layout.wants() for layout in layouts]
    absent = {name: "NULL::VARCHAR" for wants in all_wants for name in wants}  # What only some sources have.
    if not alone:
        absent |= {f"{name}_typed": "false" for wants in all_wants for name in wants if wants[name].use == "number"}
    for index, (source, layout, wants) in enumerate(zip(sources, layouts, all_wants, strict=True)):
        earlier = len(session.temporaries)
        rows = source.select(session, list(wants.values()))
        its_own = session.temporaries[earlier:]
        kinds, columns = session.types(rows), {}
        for position, (name, want) in enumerate(wants.items()):
            cell = (
                f"(c{position}::BIGINT + {numbered})"
                if name == "transaction" and source.is_numbered
                else f"c{position}"
            )
            columns[name] = _cell(source, name, want, cell, kinds[f"c{position}"], as_integer, alone)
            if f"c{position}_typed" in kinds:
                columns[f"{name}_typed"] = f"c{position}_typed"
            elif want.use == "number" and not alone and is_number(kinds[f"c{position}"]):
                columns[f"{name}_typed"] = "true"
        if layout.label_as_item:
            sku = f"({columns['item']})::VARCHAR"
            has_one = f"{sku} NOT IN ({', '.join(map(literal, NO_SKUS))})"
            columns["item"] = f"CASE WHEN {has_one} THEN {sku} ELSE {columns['label']} END"
        columns = {**absent, **columns}
        picked = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
        query = f"SELECT {index} AS source, line, problem, excerpt, {picked} FROM ({rows})"
        if not index:
            table = RawTable(session, query, its_own)
        else:
            table.add(query, its_own)
        if not source.is_columnar:
            table.writable()
        types = session.types(f"FROM {table.name}")
        if source.is_text and source.shape == "lines" and not source.is_numbered:
            _drop_headers(session, table, index, source, wants)
        for speller in spellers:
            if speller.role in wants and types[speller.role] == "VARCHAR":
                speller.see(table, index, source)
        if source.is_numbered and not alone:
            last = f"SELECT max(transaction::BIGINT) FROM {table.name} WHERE source = {index}"
            numbered = session.value(last) or numbered
    return Raw(table.name, types, sources, layouts, table.parts)
