"""How kernels are compiled and cached, and the atomic operations that threads share state with.

Kernels never allocate: Python owns every array. That lets them run without numba's reference
counting, which would otherwise cost more than the work of a small node.

With NUMBA_DISABLE_JIT=1 they are plain Python, which a debugger can step through.
"""

from __future__ import annotations

import functools
import logging
import sys
import threading
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
from numba.core import caching, config
from numba.extending import intrinsic

from skybasket.common import cache
from skybasket.engine.records import Array

log = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices edits only to a kernel's own file, not to the files of the steps that it calls.
SOURCES = cache.digest(Path(__file__).parents[1].rglob("*.py"))
# Machines that share a folder must not share names: each would number its own code from 1.
_CPU = (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), config.CPU_NAME, config.CPU_FEATURES)
_BUILD = f"kernels-{SOURCES}-{numba.__version__}-{sys.implementation.cache_tag}-{zlib.crc32(repr(_CPU).encode()):x}"
_BUILD += "-checked" if config.BOUNDSCHECK else ""


class _Locator(caching.InTreeCacheLocator):  # type: ignore[misc]
    def get_cache_path(self) -> str:
        return str(cache.folder() / _BUILD)

    def get_source_stamp(self) -> str:
        return SOURCES


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Storage
    announced = False

    def load_overload(self, signature: Any, context: Any) -> Any:
        for folder in cache.readable():
            self._cache_file = caching.IndexDataCacheFile(str(folder / _BUILD), self._impl.filename_base, SOURCES)
            try:
                # The base class first loads all of numba's compiler, a third of a second that a hit never needs.
                if compiled := self._load_overload(signature, context):
                    return compiled
            except Exception:  # A file cut short by a crash or a full disk fails to unpickle in many ways.
                with suppress(OSError):
                    self.flush()
        if not _Cache.announced:
            _Cache.announced = True
            log.info("Compiling the search for this machine. This happens once and takes up to half a minute.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # The search can go on without.
            super().save_overload(signature, compiled)


_OPTIONS = {"_nrt": False, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _off_main_thread(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    """LLVM calls back into Python. A KeyboardInterrupt raised there is lost, or crashes the process,
    and only the main thread gets one. So that thread just waits."""
    if threading.current_thread() is not threading.main_thread():
        return compile_for(signature)
    helper = ThreadPoolExecutor(1)
    try:
        return helper.submit(compile_for, signature).result()
    finally:
        helper.shutdown(wait=False)


def kernel(function: Function) -> Function:
    """Compile, on first use, a function that Python calls."""
    if config.DISABLE_JIT:
        return function
    compiled = numba.njit(function, **_OPTIONS)
    compiled._cache = _Cache(function)
    compiled.compile = functools.partial(_off_main_thread, compiled.compile)
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    return cast(Function, numba.njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS))


def rare_step(function: Function) -> Function:
    """Compile a function that kernels call seldom. Keeping it out of line saves compile time."""
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, **_OPTIONS))


# Widens a field, so that a step is compiled for one type only.
wide = cast(Callable[[Any], int], int if config.DISABLE_JIT else numba.int64)
_uncompiled_lock = threading.Lock()


def _atomic(operation: str, apply: Callable[[int, int], int]) -> Callable[[Array, int], int]:
    """Apply an operation to the first element of an int64 array, and return what it held before."""

    def uncompiled(cell: Array, value: int) -> int:
        with _uncompiled_lock:
            before = int(cell[0])
            cell[0] = apply(before, value)
        return before

    def typed(_: Any, cell: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            array = context.make_array(signature.args[0])(context, builder, arguments[0])
            return builder.atomic_rmw(operation, array.data, arguments[1], "seq_cst")

        return numba.int64(cell, numba.int64), emit

    return uncompiled if config.DISABLE_JIT else intrinsic(typed)


def _ones(_: Any, bits: Any) -> Any:
    return numba.int64(numba.int64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


bit_count = cast(Callable[[int], int], int.bit_count if config.DISABLE_JIT else intrinsic(_ones))
fetch_and_add = _atomic("add", lambda before, value: before + value)
exchange = _atomic("xchg", lambda _, value: value)
