"""Counts and options' names in messages, and names as people type them."""

from __future__ import annotations

import re
import unicodedata


def counted(number: int | None, noun: str) -> str:
    return f"{number or 0:,} {noun}{'s' * (number != 1)}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def plain(name: str) -> str:
    """A column's name, as it compares with others."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())
