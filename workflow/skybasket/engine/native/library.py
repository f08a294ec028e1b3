"""The machine code that this process has: from the cache, or else from the compiler."""

from __future__ import annotations

import ctypes
import functools
import os
import threading
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skybasket.common import cache
from skybasket.engine.native.signatures import lay_out, members_of
from skybasket.engine.native.units import Unit, optional

SOURCES = cache.digest(Path(__file__).parents[1], "**/*.py")
CHECKED = os.environ.get("NUMBA_BOUNDSCHECK") == "1"
ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_linking = threading.Lock()
_linked: set[Unit] = set()


class Kernel:
    is_kernel = True

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self._function, self._entries = function, dict[frozenset[str], Any]()
        names = list(function.__annotations__)
        self._optional = [(name, names.index(name)) for name in optional(function)]

    def __call__(self, *arguments: Any) -> int:
        given = frozenset(name for name, at in self._optional if arguments[at] is not None)
        if given not in self._entries:
            self._entries[given] = ENTRY(_address(Unit(self._function, given)))
        held: list[Any] = []
        return self._entries[given](lay_out(members_of(self._function, given), arguments, held))


@functools.cache
def _folder_name(portable: bool) -> str:
    """Machines that share a cache each have their own code."""
    import llvmlite.binding as llvm

    cpu = () if portable else (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    parts = [SOURCES, llvm.get_process_triple(), f"{zlib.crc32(repr(cpu).encode()):x}" if cpu else "portable"]
    return "-".join(["kernels", *parts, *["checked"] * CHECKED])


def _cached(unit: Unit, kinds: Iterable[bool]) -> bytes | None:
    return next(filter(None, (cache.read(f"{_folder_name(portable)}/{unit.name}") for portable in kinds)), None)


def _keep(portable: bool, unit: Unit, code: bytes) -> None:
    cache.write(f"{_folder_name(portable)}/{unit.name}", code)


def fill_cache(kernels: Iterable[Callable[..., Any]], portable: bool) -> None:
    """Compile the units that the cache lacks. No kernel is given two of the parameters that may be None."""
    from skybasket.engine.native.workshop import compiled

    units = {Unit.of(one, given) for one in kernels for given in [(), *([name] for name in optional(one))]}
    for unit, code in compiled([unit for unit in units if not _cached(unit, [portable])], portable):
        _keep(portable, unit, code)


@functools.cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def link(units: Iterable[Unit]) -> None:
    """Bring these units and all that they call into the process."""
    import llvmlite.binding as llvm

    codes = {
        one: _cached(one, (False, True)) for one in {one for unit in units for one in unit.with_callees()} - _linked
    }
    if missing := [unit for unit, code in codes.items() if code is None]:
        from skybasket.engine.native.workshop import compiled

        for unit, code in compiled(missing, False):
            codes[unit] = code
            with suppress(OSError):  # The search can go on without.
                _keep(False, unit, code)
    with _linking:
        for unit in codes.keys() - _linked:
            _engine().add_object_file(llvm.ObjectFileRef.from_data(codes[unit]))
            _linked.add(unit)
        _engine().finalize_object()


def _address(unit: Unit) -> int:
    link([unit])
    with _linking:
        return _engine().get_function_address(unit.name)
