"""The command that was typed, again with the options that a load has found to work."""

from collections.abc import Sequence

from skybasket.common.errors import UnknownColumns
from skybasket.common.wording import commented, flag, quoted


def with_whole_commands(error: UnknownColumns, arguments: Sequence[str]) -> str:
    end = arguments.index("--") if "--" in arguments else len(arguments)  # No option may follow that.
    before = [quoted(word) for word in _without(arguments[:end], [flag(name) for name in error.replaced])]
    after = [quoted(word) for word in arguments[end:]]
    commands = {" ".join(["skybasket", *before, added, *after]): gives for added, gives in error.readings.items()}
    return f"{error.preface}\n{commented(commands)}"


def _without(arguments: Sequence[str], flags: Sequence[str]) -> list[str]:
    """Each of the flags takes a value."""
    kept, words = [], iter(arguments)
    for word in words:
        if word in flags:
            next(words, None)
        elif word.partition("=")[0] not in flags:
            kept.append(word)
    return kept
