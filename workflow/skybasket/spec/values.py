"""The kinds of value that options take. A reader checks what was given for a name, and returns it in one exact form."""

import calendar
import datetime
import math
import numbers
import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

from skybasket.common.errors import InputError
from skybasket.common.jsontext import plain_decimal
from skybasket.common.wording import flag

Reader = Callable[[Any, str], Any]


@dataclass(frozen=True)
class Amount:
    """A number, or a percentage of something."""

    value: Decimal
    percent: bool

    @property
    def share(self) -> Fraction:
        """Read as a share of one, whether it was given as 0.2 or as 20%."""
        return Fraction(self.value) / (100 if self.percent else 1)

    def at_least(self, whole: int, unit: Decimal = Decimal(1)) -> int:
        """The least whole number of units that reaches it, and at least one. `whole` is 100%, in units."""
        exact = Fraction(self.value) * whole / 100 if self.percent else Fraction(self.value) / Fraction(unit)
        return min(max(math.ceil(exact), 1), 2**62)

    def __str__(self) -> str:
        return plain_decimal(self.value) + "%" * self.percent


def _wrong(name: str, wanted: str, value: Any) -> InputError:
    shown = str(value) if isinstance(value, Decimal) else repr(value)
    if len(shown) > 200 or "\n" in shown:
        shown = f"this {type(value).__name__}"
    return InputError(f"{name} must be {wanted}, not {shown}.")


def anything(value: Any, name: str) -> Any:
    """For a frame, a connection or a client, which the code that uses it checks."""
    return value


def switch(value: Any, name: str) -> bool:
    is_numpys = getattr(value, "shape", None) == () and value.dtype == bool
    if not (value is None or isinstance(value, bool) or is_numpys):
        raise _wrong(name, "true or false", value)
    return bool(value)


def text(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise _wrong(name, "text", value)
    return value


def server_url(value: Any, name: str) -> str:
    """As text, or as SQLAlchemy's own object."""
    return value.render_as_string(hide_password=False) if hasattr(value, "render_as_string") else text(value, name)


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def texts(value: Any, name: str) -> tuple[str, ...]:
    """One or several, trimmed. An id may be given as a whole number."""
    members = list(value) if _is_several(value) else [value]
    if not all(isinstance(one, str | numbers.Integral) and not isinstance(one, bool) for one in members):
        raise _wrong(name, "text, or a list of texts", value)
    return tuple(str(one).strip() for one in members)


def baskets(value: Any, name: str) -> tuple[list[tuple[str, ...]], bool]:
    """One basket of items, or several, and whether it was several."""
    if hasattr(value, "columns"):
        raise _wrong(name, "a list of items, or a list of such lists", value)
    members = list(value) if _is_several(value) else [value]
    if any(map(_is_several, members)):
        return [texts(one, name) for one in members], True
    return [texts(members, name)], False


def text_set(value: Any, name: str) -> tuple[str, ...]:
    return tuple(sorted(set(texts(value, name))))


def text_list(value: Any, name: str) -> tuple[str, ...]:
    """Also as one text, with commas."""
    return tuple(part.strip() for one in texts(value, name) for part in one.split(",") if part.strip())


def assignments(value: Any, name: str) -> tuple[str, ...]:
    """Texts of the form `column=value`, or a mapping from columns to one value or several."""
    if isinstance(value, Mapping):
        value = [f"{column}={one}" for column, values in value.items() for one in texts(values, name)]
    found = text_set(value, name)
    if wrong := [one for one in found if "=" not in one[1:]]:
        raise _wrong(flag(name), "a column and a value, such as Store=Harbour", wrong[0])
    return found


def statuses(value: Any, name: str) -> tuple[str, ...]:
    """Texts such as `pending=sale`, or a mapping from a status to what it means."""
    if isinstance(value, Mapping):
        value = [f"{status}={meaning}" for status, meaning in value.items()]
    found = texts(value, name)
    if wrong := [one for one in found if not re.fullmatch(r"(?is).+=\s*(sale|return|void)", one)]:
        raise _wrong(flag(name), "a status and sale, return or void, such as pending=sale", wrong[0])
    return found


def day(value: Any, name: str, last: bool = False) -> str:
    """As 2011-03-31. A month or a year stands for its first day, or its `last`."""
    written = value.isoformat() if isinstance(value, datetime.date) else text(value, name)
    if match := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ]00:00(?::00)?)?)?)?", written.strip()):
        with suppress(ValueError):
            year, month = int(match[1]), int(match[2] or (12 if last else 1))
            implied = calendar.monthrange(year, month)[1] if last else 1
            return datetime.date(year, month, int(match[3] or implied)).isoformat()
    raise _wrong(flag(name), "a whole day such as 2011-03-31, or a month such as 2011-03", written)


def last_day(value: Any, name: str) -> str:
    return day(value, name, last=True)


def span(value: Any, name: str) -> str:
    written = f"{value.days}d" if isinstance(value, datetime.timedelta) and not value.seconds else str(value)
    if not (match := re.fullmatch(r"0*([1-9]\d{0,5}) ?(d(ays?)?|w(eeks?)?)", written.strip().lower())):
        raise _wrong(flag(name), "a number of days or weeks, such as 90d or 12w", value)
    return match[1] + match[2][0]


def sync_start(value: Any, name: str) -> str:
    """`all`, a span such as 3d, or a day."""
    if isinstance(value, str) and value.strip().lower() == "all":
        return "all"
    for read in (span, day):
        with suppress(InputError):
            return read(value, name)
    raise _wrong(flag(name), "a number of days or weeks such as 3d, a day such as 2025-03-01, or all", value)


def run_name(value: Any, name: str) -> str:
    """A run's id is taken wherever its name is."""
    found = text(value, name).strip()
    if not found or found.isdecimal():
        raise InputError(f"A run's name must have more than digits, which would be taken for an id. Change {found!r}.")
    return found


def run_or_name(value: Any, name: str) -> str:
    """An id or a name."""
    if isinstance(value, bool) or not isinstance(value, str | numbers.Integral):
        raise _wrong(flag(name), "a run's id or name", value)
    return str(value)


def file_path(value: Any, name: str) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise _wrong(name, "a file's path", value)
    return Path(value)


def one_of(wanted: str, meanings: Mapping[str, str]) -> Reader:
    def read(value: Any, name: str) -> str:
        if text(value, name) not in meanings:
            raise _wrong(flag(name), wanted, value)
        return meanings[value]

    return read


def whole_number(least: int = 1, most: int = 2**31 - 1, spelled: Callable[[str], str] = flag) -> Reader:
    """Any larger number means the same as `most`."""

    def read(value: Any, name: str) -> int:
        if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
            raise _wrong(spelled(name), f"a whole number of at least {least}", value)
        return min(operator.index(value), most)

    return read


def duration(unit: str) -> Reader:
    def read(value: Any, name: str) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal) or not float(value) >= 0:
            raise _wrong(name, f"a number of {unit}, zero or more", value)
        return float(value)

    return read


def amount(wanted: str) -> Reader:
    def read(value: Any, name: str) -> Amount:
        match = re.fullmatch(r"([-+]?(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?) ?(%?)", str(value).strip())
        if not match:
            raise _wrong(flag(name), f"{wanted}, without thousands separators", value)
        found = Amount(Decimal(match[1]), bool(match[2]))
        if found.value <= 0 or (found.percent and found.value > 100):
            raise InputError(f"{flag(name)} must be above zero{', and at most 100%' * found.percent}, not {value}.")
        return found

    return read


def support(value: Any, name: str) -> Amount:
    found: Amount = amount("a number of transactions, or a percentage such as 0.5%")(value, name)
    if not found.percent and found.value != int(found.value):
        raise InputError(
            f"{flag(name)} {found} is not a number of transactions. For a share, write a percentage such as 0.5%."
        )
    return found


def confidence(value: Any, name: str) -> Amount | None:
    """Zero asks for nothing."""
    if re.fullmatch(r"0*\.?0+ ?%?", str(value).strip()):
        return None
    found: Amount = amount("a share such as 0.2")(value, name)
    if not found.percent and found.value > 1:
        raise InputError(f"{flag(name)} is a share between 0 and 1, or a percentage such as 20%, not {found}.")
    return found


def lift(value: Any, name: str) -> Amount:
    wanted = "a ratio of at least 1, such as 1.25"
    found: Amount = amount(wanted)(value, name)
    if found.percent or found.value < 1:
        raise _wrong(flag(name), wanted, value)
    return found


def share_or_day(value: Any, name: str) -> str:
    wanted = "a share below 100%, such as 30%, or the first day to hold out, such as 2011-09-01"
    with suppress(InputError):
        if not str(value).strip().endswith("%"):
            return day(value, name)
        if (share := amount(wanted)(value, name)).value < 100:
            return str(share)
    raise _wrong(flag(name), wanted, value)


def size(value: Any, name: str) -> int | None:
    """In bytes. Empty text, as an unset variable gives, is no size."""
    if isinstance(value, str) and not value:
        return None
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([kmgt])(i?)b?", str(value).strip().lower())
    if not match or not float(match[1]):
        raise _wrong(flag(name), "a size such as 500MB or 4GB", value)
    return int(float(match[1]) * (1024 if match[3] else 1000) ** ("kmgt".index(match[2]) + 1))


def ids(value: Any, name: str) -> list[Any]:
    """Several runs' ids. Text is no list of them, though Python would take "12" for 1 and 2."""
    if isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise _wrong(name, "a list of ids", value)
    return list(value)
