"""Messages are written for the command line. This spells their options and commands as Python does."""

import json
import re
import shlex

from skybasket.common.wording import commented

SWITCHES = (
    "allow_empty", "append", "closed", "count", "force", "history", "maximal", "merge_case", "overwrite", "per_group",
    "replace", "skip_bad_rows", "skyline", "upsert",
)  # fmt: skip
RENAMED = {"as": "run_name", "db": "database", "older_than": "older_than_days"}
NUMERIC = r"min_.*|max_.*|top_k|keep|keep_days|limit|time_limit"
PLACEHOLDERS = ("COLUMN", "FILE", "FORMAT", "NAME", "A,B,C")

_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|'[^'\n]*'|"(?:[^"\\\n]|\\.)*")"""
_CHOICES = r"\w+-first|all|auto|baskets|comma|lines|loss|matrix|mixed|month|point|quarter|space|week|year"
_WORD = rf"(?!--)(?:{_QUOTED}|[^\s'\"])+"  # As a shell reads it.
# In a sentence, a word in small letters after an option is its value only if it is a choice or ends the clause.
_VALUE = (
    rf"{_QUOTED}+|(?:{_CHOICES})(?![\w-])|,|[a-z]+(?=[.;]?$|[.;] )|(?![a-z]+[,.:;]?(?:\s|$)|\(|--)[^\s`]*[^\s`,.:;]"
)
_SWITCH = "|".join(SWITCHES).replace("_", "-")
_IN_LINE, _IN_SENTENCE = (
    rf"--(?:({_SWITCH})(?![\w-])|([a-z][a-z-]*[a-z])(?:[ =]({value}))?)" for value in (_WORD, _VALUE)
)
_PART = (
    rf"(?m)`skybasket (?P<call>[^`]+)`|(?<=^  )(?P<offer>{_IN_LINE}(?: {_IN_LINE})*)(?= +# )"
    rf"|(?<![^\s(])(?P<options>{_IN_SENTENCE}(?: {_IN_SENTENCE})*)"
    rf"|(?<!\w){_QUOTED}(?!\w)"  # Users' text is in quotes, and stays as it is.
)


def as_keywords(message: str) -> str:
    """`--min-support 10` becomes `min_support=10`, and `skybasket runs` becomes `runs()`."""

    def respell(match: re.Match[str]) -> str:
        if match["call"]:
            words, dashes, options = match["call"].partition(" --")
            name, *values = re.findall(_WORD, words)
            return f"`{name}({', '.join([*map(_text, values), *_keywords(_IN_LINE, dashes + options)])})`"
        if match["offer"] or match["options"]:
            return ", ".join(_keywords(_IN_LINE if match["offer"] else _IN_SENTENCE, match[0]))
        return match[0]

    return re.sub(r"(?m)^  \w+=.*  # .*(?:\n  \w+=.*  # .*)*", _aligned, re.sub(_PART, respell, message))


def _aligned(offers: re.Match[str]) -> str:
    lines = (line.rpartition("  # ") for line in offers[0].split("\n"))
    return commented({keywords.strip(): effect for keywords, _, effect in lines})


def _keywords(pattern: str, options: str) -> list[str]:
    values: dict[str, list[str]] = {}
    for switch, other, word in re.findall(pattern, options):
        name = (switch or other).replace("-", "_")
        own = values.setdefault(RENAMED.get(name, name), [])
        if switch or word in PLACEHOLDERS or (re.fullmatch(NUMERIC, name) and re.fullmatch(r"[\d.]+", word)):
            own.append(word or "True")
        elif word:
            own.append(_text(word))
    return [
        f"{name}=[{', '.join(own)}]" if len(own) > 1 else f"{name}={own[0]}" if own else f"`{name}`"
        for name, own in values.items()
    ]


def _text(word: str) -> str:
    try:
        [value] = shlex.split(word)
    except ValueError:  # Python quoted it, not a shell.
        return word
    return repr(value) if '"' in value else json.dumps(value, ensure_ascii=False)
