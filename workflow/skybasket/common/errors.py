"""The errors that skybasket raises on purpose. Their messages are written for users."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType

from skybasket.common.keywords import as_keywords


def without_passwords(text: str) -> str:
    """Mask the password of any URL or connection string in a text."""
    text = re.sub(r"(:/+[^\s:/]*:)\S+@", r"\1***@", text)
    return re.sub(r"(?i)\b(password|passwd|pwd)=[^\s&;]+", r"\1=***", text)


class SkybasketError(Exception):
    """Something outside the request failed: a locked file, a full disk, a lost server.

    Its text names keyword arguments. Its `message` is the same for the command line, with flags.
    """

    exit_code = 1

    def __init__(self, message: str) -> None:
        self.message = without_passwords(message)
        super().__init__(as_keywords(self.message))


class InputError(SkybasketError):
    """The request or its data is wrong. The message names the cause and the fix."""

    exit_code = 2


class UnknownColumns(InputError):
    """A header that does not say what its columns are. The message ends with readings that were tried.

    The command line prints each of those as a whole command, so it needs the parts.
    """

    preface = ""
    readings: Mapping[str, str] = MappingProxyType({})  # The options to add, and what they give.
    replaced: Sequence[str] = ()  # The given options that those stand in for.


def near_matches(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests known names like `word`, or nothing."""
    spelled = {name.casefold(): name for name in known}
    wanted = word.casefold()
    close = difflib.get_close_matches(wanted, spelled, n=3)
    close += [name for name in spelled if wanted in name and name not in close][:2]
    return f" Did you mean {' or '.join(repr(spelled[name]) for name in close)}?" if close else ""
