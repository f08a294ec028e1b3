"""The decorators for kernels and their steps, and the few operations that Python has no words for.

Kernels never allocate: Python owns every array. That lets them run without numba's runtime, whose reference counting
would cost more than the work of a small node.

With NUMBA_DISABLE_JIT=1 they are plain Python, which a debugger can step through.
"""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from skybasket.engine.native import library
from skybasket.engine.native.units import COMPILER, Unit
from skybasket.engine.records import Array, Record

Function = TypeVar("Function", bound=Callable[..., Any])

_PLAIN = os.environ.get("NUMBA_DISABLE_JIT") == "1"
_WITH_NUMBA = COMPILER in os.environ
_lock = threading.Lock()

if _WITH_NUMBA:
    from skybasket.engine.native import lowering, operations


def kernel(function: Function) -> Function:
    """A function that is compiled by itself, for its annotations. Python calls it without the GIL, and so may other
    kernels. It returns a whole number, or nothing."""
    if _WITH_NUMBA:
        return cast(Function, lowering.called(function))
    return function if _PLAIN else cast(Function, library.Kernel(function))


def step(function: Function) -> Function:
    """A function that is compiled into the kernels that call it."""
    function.is_step = True  # type: ignore[attr-defined]
    return cast(Function, lowering.jitted(function)) if _WITH_NUMBA else function


def prepare(*kernels: Callable[..., Any], given: Iterable[str] = ()) -> None:
    """Load or compile kernels side by side, which their first calls would do in turn. `given` names the parameters
    that will not be None."""
    if not _PLAIN:
        library.link([Unit.of(one, given) for one in kernels])


def _operation(plain: Function) -> Function:
    return cast(Function, getattr(operations, plain.__name__)) if _WITH_NUMBA else plain


@_operation
def wide(field: Any) -> int:
    """Widens a field, so that a step is compiled for one type only."""
    return int(field)


@_operation
def bit_count(bits: int) -> int:
    return int(bits).bit_count()


@_operation
def log_gamma(value: float) -> float:
    return math.lgamma(value)


@_operation
def fetch_and_add(cell: Array, value: int) -> int:
    """Add to the first element of an int64 array, atomically, and return what it held before."""
    with _lock:
        before = int(cell[0])
        cell[0] = before + value
    return before


@_operation
def exchange(cell: Array, value: int) -> int:
    """The same, but the value takes its place."""
    with _lock:
        before, cell[0] = int(cell[0]), value
    return before


@_operation
def prefetch(array: Array, index: int) -> None:
    """Have the processor fetch an element that will soon be read. It need not exist."""


@_operation
def add_to_fields(record: Record, *values: int) -> None:
    """Add to a record's first fields, which are int64, in one instruction."""
    for name, value in zip(record.dtype.names, values, strict=False):
        record[name] += value
