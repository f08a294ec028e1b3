"""Counts and options' names in messages."""

from __future__ import annotations


def counted(number: int | None, noun: str) -> str:
    return f"{number or 0:,} {noun}{'s' * (number != 1)}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
