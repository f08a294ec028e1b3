"""The second way to run kernels: numba's njit, in this process, on its ordinary arrays and named tuples."""

import functools
import logging
import math
import pickle
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import caching, compiler, serialize

from skybasket.common import cache
from skybasket.engine.native import builds, intrinsics, operations
from skybasket.engine.native.signatures import Buffer, Members, checked, members_of
from skybasket.engine.native.units import Unit, is_kernel, is_step, with_globals

log = logging.getLogger(__name__)

_lock = threading.Lock()


def load(units: Iterable[Unit]) -> None:
    with _lock:
        for unit in units:
            _kernel(unit)


def entry(unit: Unit) -> Callable[[Sequence[Any]], int]:
    with _lock:
        function = _kernel(unit)
    members = members_of(*unit)
    return lambda arguments: int(function(*_converted(members, arguments)) or 0)


def fill_cache(units: Iterable[Unit], portable: bool) -> None:
    if portable:
        log.warning("numba's njit compiles for this model of processor only. Any other will compile again.")
    with _lock:
        for unit in units:
            if not cache.read(_file_name(unit)):
                [result] = _kernel(unit).overloads.values()
                _store(unit, result)


@functools.cache
def _kernel(unit: Unit) -> Any:
    """With one signature, so that other kernels' arguments are cast to its annotations, as in the native way."""
    function = numba.njit(_for_numba(*unit), nogil=True, no_cfunc_wrapper=True, **intrinsics.OPTIONS)
    function._cache = _UnitCache(unit)
    function.compile(tuple(map(_type_of, members_of(*unit).kinds.values())))
    function.disable_compile()
    return function


@functools.cache
def _step(function: Callable[..., Any], given: frozenset[str]) -> Any:
    return numba.njit(_for_numba(function, given), no_cfunc_wrapper=True, no_cpython_wrapper=True, **intrinsics.OPTIONS)


def _for_numba(function: Callable[..., Any], given: frozenset[str]) -> Callable[..., Any]:
    def compiled_form(value: Any) -> Any:
        if is_kernel(value):
            return _kernel(Unit.of(value, given))
        if is_step(value):
            return _step(value, given)
        if value is operations.log_gamma:
            return math.lgamma  # numba's own, which does not depend on the system's C library.
        return intrinsics.compiled_form(value)

    return with_globals(function, compiled_form)


def _type_of(kind: Any) -> Any:
    if isinstance(kind, Buffer):
        element = numba.from_dtype(kind.dtype)
        return types.Array(element, kind.dimensions, "C") if kind.dimensions else element
    if isinstance(kind, Members):
        return types.BaseTuple.from_types([_type_of(one) for one in kind.kinds.values()], kind.owner)
    return intrinsics.SCALARS[kind]


def _converted(members: Members, values: Sequence[Any]) -> list[Any]:
    """The values, in exactly the types of the signature."""
    converted = []
    for (name, kind), value in zip(members.kinds.items(), values, strict=True):
        if isinstance(kind, Buffer):
            array = checked(members, name, value)
            # To numba a read-only array has another type. No kernel writes to one, so a copy serves.
            value = np.require(array, requirements="W") if kind.dimensions else value
        elif isinstance(kind, Members):
            value = kind.owner(*_converted(kind, value))
        elif kind is not None:
            value = kind(value)
        converted.append(value)
    return converted


class _UnitCache(caching.NullCache):  # type: ignore[misc]
    """What `cache=True` keeps, but in skybasket's cache. numba's own would miss a change to a step in another file,
    and does not ask who can write its folder."""

    def __init__(self, unit: Unit) -> None:
        self.unit = unit

    def load_overload(self, signature: Any, context: Any) -> Any:
        if content := cache.read(_file_name(self.unit)):
            context.refresh()
            return compiler.CompileResult._rebuild(context, *pickle.loads(content))
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # The search can go on without.
            _store(self.unit, result)


def _store(unit: Unit, result: Any) -> None:
    cache.write(_file_name(unit), serialize.dumps(result._reduce()))


def _file_name(unit: Unit) -> str:
    config = numba.config
    settings = config.CPU_NAME, config.CPU_FEATURES, config.ENABLE_AVX, int(config.OPT), config.BOUNDSCHECK
    return f"njit-{builds.key(builds.processor(), settings)}-{unit.name}"


@functools.cache
def _announce() -> None:
    log.info("Compiling the search with numba's njit. This happens once, and may take a minute.")
