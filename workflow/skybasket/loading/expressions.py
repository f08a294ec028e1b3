"""--where and --group: users' SQL, over the columns of their source."""

from __future__ import annotations

import re
from collections.abc import Sequence

import duckdb

from skybasket.errors import InputError
from skybasket.loading.raw import Raw, as_text
from skybasket.sqltext import identifier, literal
from skybasket.store.session import Session


class _Expressions:
    """Lets an expression see the source's columns by name, and nothing else."""

    def __init__(self, raw: Raw) -> None:
        self.layout = raw.layouts[0]
        self.numbers = {role for name in self.layout.mentioned if (role := self.layout.number_role(name))}

    def add(self, rows: str, expressions: dict[str, str], unparsed: str = "NULL") -> str:
        """The rows with more columns. `unparsed` stands in for numbers that do not parse."""
        seen = [
            f"{f'coalesce({role}_value, {unparsed})' if (role := self.layout.number_role(name)) else f'other_{index}'} "
            f"AS {identifier(name)}"
            for index, name in enumerate(self.layout.mentioned)
        ]
        added = ", ".join(f"(\n{sql}\n) AS {name}" for name, sql in expressions.items())
        inner = f"SELECT {', '.join(['r AS skybasket_row', *seen])} FROM ({rows}) AS r"
        return f"SELECT skybasket_row.*, {added} FROM ({inner})"


def _check_expression(session: Session, option: str, text: str, rows: str) -> dict[str, str]:
    try:
        duckdb.SQLExpression(text)
        return session.types(rows)
    except duckdb.Error as error:
        cause = " ".join(str(error).partition("LINE ")[0].partition("Candidate bindings")[0].split())
        raise InputError(
            f"{option} {text!r} is not a column or an expression that can be used: {cause}\n"
            "Put a name with spaces in double quotes. Cast a text file's columns, as in ordered_at::DATE."
        ) from None


def filtered(session: Session, raw: Raw, rows: str, where: str) -> str:
    """The rows that --where keeps, and the bad rows that its other conditions do not remove."""
    expressions = _Expressions(raw)
    rows = expressions.add(rows, {"kept": where})
    if _check_expression(session, "--where", where, rows)["kept"] != "BOOLEAN":
        raise InputError(f'--where {where!r} is not a condition. Write one such as "Quantity > 0".')
    unknown = " OR ".join(["problem IS NOT NULL", *(f"{role}_value IS NULL" for role in expressions.numbers)])
    keep = f"coalesce(kept, {unknown})"
    if expressions.numbers and re.search(r"(?i)\b(null|coalesce|ifnull|distinct|case|if)\b", where):
        # Such a test may remove an empty cell, but must not hide a word in a number column.
        rows = expressions.add(rows, {"kept_if_number": where}, unparsed="1")
        words = " OR ".join(f"({role}_value IS NULL AND trim({role}::VARCHAR) <> '')" for role in expressions.numbers)
        keep += f" OR (kept_if_number AND ({words}))"
    return f"SELECT * FROM ({rows}) WHERE {keep}"


def grouped(session: Session, raw: Raw, rows: str, groups: Sequence[str]) -> tuple[str, list[str]]:
    """The rows with `group_values`, a JSON object, and the names of its keys."""
    expressions, names, values = _Expressions(raw), [], []
    for index, group in enumerate(groups):
        name, sql = group, group
        if (at := expressions.layout.mentioned.get(group)) is not None:
            name, sql = raw.sources[0].columns[at], identifier(group)
        elif aliased := re.fullmatch(r"(?is)(.+)\s+AS\s+(\w+)", group):
            sql, name = aliased.groups()
        rows = expressions.add(rows, {f"group_{index}": sql})
        kind = _check_expression(session, "--group", sql, rows)[f"group_{index}"]
        names.append(name)
        values.append(f"{literal(name)}, {as_text(f'group_{index}', kind)}")
    if len(set(names)) < len(names):
        raise InputError("--group names the same column twice.")
    return f"SELECT *, json_object({', '.join(values)})::VARCHAR AS group_values FROM ({rows})", names
