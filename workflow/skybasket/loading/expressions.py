"""--where and --group: users' SQL, over the columns of their source."""

from __future__ import annotations

import re
from collections.abc import Sequence

import duckdb

from skybasket.errors import InputError
from skybasket.loading.raw import Raw, as_text
from skybasket.sqltext import identifier, literal
from skybasket.store.session import Session

UNORDERED_DATE = r"^(\d\d?[/.-]\d\d?[/.-]\d\d|\d\d?[ -]\pL{3,}[ -]\d\d|\pL{3,}\.? \d\d?, \d{4})"


def _check_dates(session: Session, raw: Raw, option: str, sql: str) -> None:
    """Refuse to order dates such as 3/1/2010 as text, which would quietly pick the wrong rows."""
    for index, column in enumerate(raw.layouts[0].mentioned):
        name = rf'(?<!\w)"?{re.escape(column)}"?(?![\w"])'
        ordered = rf"(?i){name}\s*(<=?|>=?|(not\s+)?between)\s*'|'\s*(<=?|>=?)\s*{name}(?!\s*::)"
        if re.search(ordered, sql) and not raw.layouts[0].number_role(column):
            text = f"other_{index}::VARCHAR"
            if found := session.row(
                f"SELECT {text} FROM {raw.table} WHERE regexp_matches({text}, $date) LIMIT 1", date=UNORDERED_DATE
            ):
                raise InputError(
                    f"{option} would compare dates such as {found[0]!r} as text, which is not their order. Name their "
                    f"format, as in strptime({identifier(column)}, '%d/%m/%Y') >= '2011-01-01'."
                )


def _with_value(
    session: Session, raw: Raw, rows: str, option: str, sql: str, name: str, unparsed: str = "NULL"
) -> tuple[str, str]:
    """The rows with an expression's value as one more column, and its type.

    The expression sees the source's columns by name, and nothing else; `unparsed` stands in for numbers that
    do not parse. A row on which it fails, as a cast may, gets a `problem`.
    """
    _check_dates(session, raw, option, sql)
    layout, seen = raw.layouts[0], []
    for index, column in enumerate(layout.mentioned):
        role = layout.number_role(column)
        seen.append(f"{f'coalesce({role}_value, {unparsed})' if role else f'other_{index}'} AS {identifier(column)}")
    named = f"(SELECT {', '.join(['r AS skybasket_row', *seen])} FROM ({rows}) AS r)"
    plain = f"SELECT skybasket_row.*, (\n{sql}\n) AS {name} FROM {named}"
    try:
        duckdb.SQLExpression(sql)
        kind = session.types(plain)[name]
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("LINE ")[0].partition("Candidate bindings")[0].split())
        raise InputError(
            f"{option} {sql!r} is not a column or an expression that can be used: {cause}\n"
            "Put a name with spaces in double quotes. Cast a text file's columns, as in ordered_at::DATE."
        ) from None

    cells = ", ".join(["' '", "NULL", *map(identifier, layout.mentioned)])
    failure = (
        f"{literal(f'makes {option} fail; TRY_CAST or try_strptime would give NULL')} || chr(31) || concat_ws({cells})"
    )
    guarded = (
        "SELECT skybasket_row.* REPLACE (coalesce(skybasket_row.problem, CASE WHEN skybasket_value IS NULL "
        f"THEN {failure} END) "
        f"AS problem), skybasket_value[1] AS {name} FROM (SELECT *, TRY([(\n{sql}\n)]) AS skybasket_value FROM {named})"
    )
    try:
        session.types(guarded)
    except duckdb.BinderException:  # TRY takes no subquery and no volatile function.
        return plain, kind
    return guarded, kind


def filtered(session: Session, raw: Raw, rows: str, where: str) -> str:
    """The rows that --where keeps, and the bad rows that its other conditions do not remove."""
    layout = raw.layouts[0]
    numbers = {role for name in layout.mentioned if (role := layout.number_role(name))}
    rows, kind = _with_value(session, raw, rows, "--where", where, "kept")
    if kind != "BOOLEAN":
        raise InputError(f'--where {where!r} is not a condition. Write one such as "Quantity > 0".')
    unknown = " OR ".join(["problem IS NOT NULL", *(f"{role}_value IS NULL" for role in numbers)])
    keep = f"coalesce(kept, {unknown})"
    if numbers and re.search(r"(?i)\b(null|coalesce|ifnull|distinct|case|if)\b", where):
        # Such a test may remove an empty cell, but must not hide a word in a number column.
        rows, _ = _with_value(session, raw, rows, "--where", where, "kept_if_number", unparsed="1")
        words = " OR ".join(f"({role}_value IS NULL AND trim({role}::VARCHAR) <> '')" for role in numbers)
        keep += f" OR (kept_if_number AND ({words}))"
    return f"SELECT * FROM ({rows}) WHERE {keep}"


def grouped(session: Session, raw: Raw, rows: str, groups: Sequence[str]) -> tuple[str, list[str]]:
    """The rows with `group_values`, a JSON object, and the names of its keys."""
    names, values = [], []
    for index, group in enumerate(groups):
        name, sql = group, group
        if (at := raw.layouts[0].mentioned.get(group)) is not None:
            name, sql = raw.sources[0].columns[at], identifier(group)
        elif aliased := re.fullmatch(r"(?is)(.+)\s+AS\s+(\w+)", group):
            sql, name = aliased.groups()
        rows, kind = _with_value(session, raw, rows, "--group", sql, f"group_{index}")
        names.append(name)
        values.append(f"{literal(name)}, {as_text(f'group_{index}', kind)}")
    if len(set(names)) < len(names):
        raise InputError("--group names the same column twice.")
    return f"SELECT *, json_object({', '.join(values)})::VARCHAR AS group_values FROM ({rows})", names
