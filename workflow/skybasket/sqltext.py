"""Reads the files of sql/, and is the one place where users' text is quoted into SQL."""

from __future__ import annotations

import functools
import re
from importlib import resources
from pathlib import Path


def folder(package: str) -> Path:
    return Path(str(resources.files(f"skybasket.{package}")))


@functools.cache
def _read(name: str) -> str:
    return (folder("sql") / f"{name}.sql").read_text(encoding="utf-8")


def statement(name: str, /, **parts: object) -> str:
    """A file of sql/, with each {part} filled in and each {folder/file} included. Parts are never rescanned."""

    def fill(match: re.Match[str]) -> str:
        return statement(match[1], **parts) if "/" in match[1] else str(parts[match[1]])

    return re.sub(r"\{([a-z_/]+)\}", fill, _read(name))


def identifier(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def name_parts(name: str) -> list[str]:
    """Split `schema.table`, where a part in double quotes may hold dots."""
    parts = re.findall(r'"((?:[^"]|"")+)"(?=\.|$)|([^.]+)', name)
    return [quoted.replace('""', '"') or bare for quoted, bare in parts] or [name]
