"""What a kernel takes, by its annotations, and how that is laid out in 64-bit words."""

import functools
import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np


class Buffer(NamedTuple):
    """An array, whose words are its address and its shape. A record is one with no dimensions."""

    dtype: np.dtype
    dimensions: int


class Members(NamedTuple):
    """A kernel's parameters, or a named tuple. That takes one word, the address of its members' words."""

    owner: Any
    kinds: dict[str, Any]  # Each is a Buffer or Members; int, bool or float, which take one word; or None.


@functools.cache
def members_of(owner: Callable[..., Any], given: frozenset[str] = frozenset()) -> Members:
    """Parameters that may be None are, unless they are `given`."""
    hints = get_type_hints(owner, include_extras=True)
    hints.pop("return", None)
    return Members(owner, {name: _kind(hint, name in given) for name, hint in hints.items()})


def _kind(hint: Any, is_given: bool) -> Any:
    if get_origin(hint) is None:
        return hint if hint in (int, bool, float) else members_of(hint)
    first, second, *dimensions = get_args(hint)
    if second is type(None):
        return _kind(first, True) if is_given else None
    return Buffer(np.dtype(second), dimensions[0] if dimensions else int(first is np.ndarray))


def size_of(kind: Any) -> int:
    return 1 + kind.dimensions if isinstance(kind, Buffer) else int(kind is not None)


def checked(members: Members, name: str, value: Any) -> np.ndarray:
    """An array or a record, as an array. Machine code checks nothing, so one of another type stops here."""
    kind, own = members.kinds[name], np.asarray(value)
    if (
        (own.dtype is not kind.dtype and own.dtype != kind.dtype)
        or own.ndim != kind.dimensions
        or not own.flags.c_contiguous
    ):
        raise TypeError(f"{members.owner.__name__} takes `{name}` as a contiguous {kind}, not {value!r}.")
    return own


def lay_out(members: Members, values: Sequence[Any], held: list[Any]) -> int:
    """The address of the values' words, which last as long as `held`."""
    words: list[int] = []
    for (name, kind), value in zip(members.kinds.items(), values, strict=True):
        if type(kind) is Buffer:
            held.append(own := checked(members, name, value))
            words += (own.ctypes.data, *own.shape)
        elif type(kind) is Members:
            words.append(lay_out(kind, value, held))
        elif kind is not None:
            words.append(struct.unpack("q", struct.pack("d", value))[0] if kind is float else int(value))
    held.append(laid := array("q", words))
    return laid.buffer_info()[0]
