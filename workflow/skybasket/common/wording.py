"""Counts and options' names in messages, and names as people type them."""

import functools
import re
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any


def counted(number: int | None, noun: str) -> str:
    return f"{number or 0:,} {noun}{'s' * (number != 1)}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def quoted(text: str) -> str:
    """One word for a shell. SQL with strings in it reads better in double quotes, where those are safe."""
    if "'" in text and not re.search(r'[$`!\n]|\\([\\"]|$)', text):
        return '"' + text.replace('"', '\\"') + '"'
    return shlex.quote(text)


def pasted(options: Mapping[str, Any], in_sentence: bool = True) -> str:
    """Options as a shell takes them. In a sentence, a value that could pass for its next word is in quotes."""
    words = []
    for name, values in options.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            joint = "=" if str(value).startswith("-") else " "
            word = f"'{value}'" if in_sentence and re.fullmatch("[a-z]+", str(value)) else quoted(str(value))
            words.append(flag(name) if value is True else f"{flag(name)}{joint}{word}")
    return " ".join(words)


@functools.lru_cache(4096)
def plain(name: str) -> str:
    """A column's name, as it compares with others."""
    return re.sub(r"[\s_.\-\ufeff\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def context_text(first: date | None, last: date | None, customers: int, levels: Sequence[str], untimed: int = 0) -> str:
    """What a dataset has besides its lines."""
    parts = [f"times from {first:%Y-%m-%d} to {last:%Y-%m-%d}"] if first else []
    parts += [f"{counted(untimed, 'transaction')} without a time"] * bool(first and untimed)
    parts += [counted(customers, "customer")] * bool(customers)
    return "; ".join(parts + [f"levels {', '.join(levels[:10])}{', ...' * (len(levels) > 10)}"] * bool(levels))


def one_line(text: str) -> str:
    """A user's text, for use within a sentence."""
    return " ".join(text.split())


def in_group(key: str | None) -> str:
    """To follow something in a sentence, where a store's number alone would read as a count."""
    return "" if key is None else f" in {'group ' * key.isdigit()}{one_line(key)}"


def commented(lines: Mapping[str, str]) -> str:
    """Options to paste, a set to a line, with their comments below one another unless a set is very long."""
    width = min(max(map(len, lines)), 72)
    return "\n".join(f"  {options:{width}}  # {comment}" for options, comment in lines.items())


def listed(texts: Sequence[str], most: int = 5) -> str:
    """The first few of a user's texts, in quotes."""
    shown = ", ".join(map(repr, texts[:most]))
    return f"{shown} and {len(texts) - most:,} more" if len(texts) > most else shown
