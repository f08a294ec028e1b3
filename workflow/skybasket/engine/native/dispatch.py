"""Chooses the way in which kernels run, and changes over if the faster one fails.

`library` is the native way: other processes compile object files, so that a run never imports numba. `njit` is numba's
ordinary way. With NUMBA_DISABLE_JIT=1 neither is used: kernels are plain Python, which a debugger can step through.
"""

import functools
import inspect
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any, Protocol, cast

from skybasket.common.errors import InputError, SkybasketError
from skybasket.engine.native import library
from skybasket.engine.native.units import Unit, is_kernel, optional

log = logging.getLogger(__name__)

Entry = Callable[[Sequence[Any]], int]

_PLAIN = os.environ.get("NUMBA_DISABLE_JIT") == "1"
_lock = threading.Lock()
_native_has_failed = False


class Way(Protocol):
    """What the modules `library` and `njit` both offer."""

    def load(self, units: Iterable[Unit]) -> None:
        """Bring these units and all that they call into the process, from the cache or by compiling them."""

    def entry(self, unit: Unit) -> Entry:
        """The function that runs a unit on a list of arguments."""

    def fill_cache(self, units: Iterable[Unit], portable: bool) -> None:
        """Compile the units that the cache lacks, and fail if it cannot keep them."""


class Kernel:
    is_kernel = True

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        names = list(inspect.signature(function).parameters)
        self._optional = [(name, names.index(name)) for name in optional(function)]
        self._entries: dict[frozenset[str], Entry] = {}

    def __call__(self, *arguments: Any) -> int:
        given = frozenset(name for name, at in self._optional if arguments[at] is not None)
        if given not in self._entries:
            self._entries[given] = _in_either_way(lambda way: way.entry(Unit.of(self, given)))
        return self._entries[given](arguments)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function that is compiled by itself, for its annotations. Python calls it without the GIL, and so may other
    kernels. It returns a whole number, or nothing."""
    return function if _PLAIN else cast(Function, Kernel(function))


def prepare(*kernels: Callable[..., Any], given: Iterable[str] = ()) -> None:
    """Load or compile kernels together, which their first calls would do in turn. `given` names the parameters that
    will not be None."""
    if not _PLAIN:
        _in_either_way(lambda way: way.load([Unit.of(one, given) for one in kernels]))


def compile_all(modules: Iterable[ModuleType], portable: bool) -> None:
    """Put these modules' kernels in the cache. No kernel is given two of the parameters that may be None."""
    kernels = [one for module in modules for one in vars(module).values() if is_kernel(one)]
    units = {Unit.of(one) for one in kernels} | {Unit.of(one, [name]) for one in kernels for name in optional(one)}
    _in_either_way(lambda way: way.fill_cache(units, portable))


def _in_either_way[Result](action: Callable[[Way], Result]) -> Result:
    """All that kernels know is in their arguments, so a search may change over at any call."""
    _require_executable_memory()
    if _chosen_way() == "native" and not _native_has_failed:
        try:
            return action(library)
        except ChildProcessError as error:
            _give_up_native(error)
    from skybasket.engine.native import njit

    return action(njit)


def _chosen_way() -> str:
    """An object file that the system cannot link ends the process, so those are the default only where tried."""
    default = "native" if sys.platform in ("linux", "win32") else "njit"
    way = os.environ.get("SKYBASKET_KERNELS") or default
    if way not in ("native", "njit"):
        raise InputError(f"SKYBASKET_KERNELS must be native or njit, not {way!r}.")
    return way


def _give_up_native(error: ChildProcessError) -> None:
    global _native_has_failed
    with _lock:
        if not _native_has_failed:
            log.warning(
                "skybasket's own compile step failed: %s\n"
                "The search goes on with numba's njit, which is slower and gives the same answers. "
                "To go that way at once, set SKYBASKET_KERNELS=njit.",
                error,
            )
        _native_has_failed = True


@functools.cache
def _require_executable_memory() -> None:
    """Without it, the first call of a kernel would crash."""
    import llvmlite.binding as llvm

    try:
        llvm.check_jit_execution()
    except OSError:
        raise SkybasketError(
            "This process may not make memory executable, which the compiled search needs. "
            "Under systemd, set MemoryDenyWriteExecute=no for the service. Under SELinux, allow it execmem."
        ) from None
