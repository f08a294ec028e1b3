"""Reads the files of sql/, and is the one place where users' text is quoted into SQL."""

import functools
import json
import re
from collections.abc import Sequence
from importlib import resources
from pathlib import Path

FORMULA = r"''*(?:\s*[=+\-@]|[\t\r])"  # For a literal. It includes text that only looks escaped.


def folder(package: str) -> Path:
    return Path(str(resources.files(f"skybasket.{package}")))


@functools.cache
def _read(name: str) -> str:
    return (folder("sql") / f"{name}.sql").read_text(encoding="utf-8")


def statement(name: str, /, nested: bool = False, **parts: object) -> str:
    """A file of sql/, with each {part} filled in and each {folder/file} included. Parts are never rescanned.

    {<folder/file} is a stage's input: the name of a CTE that the caller defines or, if `nested`, that file's query.
    """

    def fill(match: re.Match[str]) -> str:
        is_input, part = match.groups()
        if is_input:
            return f"({statement(part, nested, **parts)})" if nested else part.partition("/")[2]
        return statement(part, nested, **parts) if "/" in part else str(parts[part])

    return re.sub(r"\{(<?)([a-z_/]+)\}", fill, _read(name))


def identifier(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def name_parts(name: str) -> list[str]:
    """Split `schema.table`, where a part in double quotes may hold dots."""
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|$)|([^.]+)', name)
    return [quoted.replace('""', '"') or bare for quoted, bare in parts] or [name]


def trimmed(text: str, is_printable: bool = False) -> str:
    """SQL for a text without white space at its ends, or NULL. Most cells take the cheap first branch, which is
    cheaper still if the text is known to be printable ASCII."""
    ends_well = f"NOT suffix({text}, ' ')" if is_printable else f"ascii(right({text}, 1)) BETWEEN 33 AND 126"
    return (
        f"CASE WHEN ascii({text}) BETWEEN 33 AND 126 AND {ends_well} THEN {text} "
        rf"ELSE nullif(regexp_replace({text}, "
        rf"'^[\s\p{{Zs}}\x{{200B}}\x{{FEFF}}]+|[\s\p{{Zs}}\x{{200B}}\x1a\x00]+$', '', 'g'), '') END"
    )


def joined_key(parts: Sequence[str]) -> str:
    """SQL for several texts as one, such as `East / 7`. Quotes keep `a / b`, `c` apart from `a`, `b / c`."""
    quoted = (
        f"CASE WHEN contains(' ' || {part} || ' ', ' / ') OR starts_with({part}, '\"') THEN to_json({part})::VARCHAR "
        f"ELSE {part} END"
        for part in parts
    )
    return " || ' / ' || ".join(quoted) if len(parts) > 1 else parts[0]


def key_parts(key: str, count: int) -> tuple[str, ...]:
    """The texts that `joined_key` has made one."""
    if count == 1:
        return (key,)
    parts = re.findall(r'(?s)("(?:[^"\\]|\\.)*"|.+?)(?: / |\Z)', key)
    return tuple(json.loads(part) if part.startswith('"') else part for part in parts)


def escaped(text: str) -> str:
    """SQL for a cell of a CSV file. Spreadsheets run text that starts like a formula, unless an apostrophe is first."""
    formula = rf"regexp_matches({text}, '^{FORMULA}') AND NOT regexp_full_match({text}, '-\d+(\.\d+)?')"
    return f"CASE WHEN {formula} THEN '''' || {text} ELSE {text} END"


def unescaped(text: str) -> str:
    return rf"regexp_replace({text}, '^''({FORMULA})', '\1')"
