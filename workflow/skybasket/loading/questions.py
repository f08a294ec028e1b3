"""Where a file can be read in several ways, a load stops and offers the options that choose one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from skybasket.common.errors import InputError
from skybasket.common.wording import commented, flag, quoted


class Offer(NamedTuple):
    options: Mapping[str, Any]
    effect: str


@dataclass
class Doubt:
    """Without offers, the user has already chosen, and the cause is only a note."""

    subject: str
    cause: str
    offers: Sequence[Offer] = ()


def pasted(options: Mapping[str, Any], in_sentence: bool = True) -> str:
    """Options as a shell takes them. In a sentence, a value that could pass for its next word is in quotes."""
    words = []
    for name, values in options.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            joint = "=" if str(value).startswith("-") else " "
            word = f"'{value}'" if in_sentence and re.fullmatch("[a-z]+", str(value)) else quoted(str(value))
            words.append(flag(name) if value is True else f"{flag(name)}{joint}{word}")
    return " ".join(words)


def offered(offers: Sequence[Offer]) -> str:
    """A line for each, which can be pasted whole."""
    lines: dict[str, str] = {}
    for offer in offers:
        lines.setdefault(pasted(offer.options, in_sentence=False), " ".join(offer.effect.split()))
    return commented(lines)


def ask(source: str, doubts: Sequence[Doubt], replaced: Mapping[str, Sequence[str]]) -> InputError:
    """One message for all doubts. `replaced` has, by subject, the given options that an answer stands in for."""
    parts = [f"{source} can be read in more than one way, so nothing was loaded."]
    for subject in dict.fromkeys(doubt.subject for doubt in doubts):
        own = [doubt for doubt in doubts if doubt.subject == subject]
        instead = " and ".join(map(flag, replaced.get(subject, ())))
        parts.append(
            f"{' '.join(doubt.cause for doubt in own)}\n"
            f"Say {subject}, with one of these{f' in place of {instead}' * bool(instead)}:\n"
            + offered([offer for doubt in own for offer in doubt.offers])
        )
    return InputError("\n\n".join(parts))
