"""The native way to run kernels: object files, from the cache or the compiler, are linked in and called by ctypes."""

import ctypes
import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from skybasket.common import cache
from skybasket.engine.native import builds
from skybasket.engine.native.signatures import lay_out, members_of
from skybasket.engine.native.units import Unit

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)
_linking = threading.Lock()
_linked: set[Unit] = set()


def load(units: Iterable[Unit]) -> None:
    import llvmlite.binding as llvm

    wanted = {one for unit in units for one in unit.with_callees()} - _linked
    codes = {unit: _cached(unit, portable=False) or _cached(unit, portable=True) for unit in wanted}
    if missing := [unit for unit, code in codes.items() if code is None]:
        from skybasket.engine.native.workshop import compiled

        for unit, code in compiled(missing, False):
            codes[unit] = code
            with suppress(OSError):  # The search can go on without.
                cache.write(_file_name(unit, False), code)
    with _linking:
        for unit in codes.keys() - _linked:
            _engine().add_object_file(llvm.ObjectFileRef.from_data(codes[unit]))
            _linked.add(unit)
        _engine().finalize_object()


def entry(unit: Unit) -> Callable[[Sequence[Any]], int]:
    load([unit])
    with _linking:
        function = ENTRY(_engine().get_function_address(unit.name))
    members = members_of(*unit)

    def call(arguments: Sequence[Any]) -> int:
        held: list[Any] = []
        return function(lay_out(members, arguments, held))

    return call


def fill_cache(units: Iterable[Unit], portable: bool) -> None:
    from skybasket.engine.native.workshop import compiled

    for unit, code in compiled([unit for unit in units if not _cached(unit, portable)], portable):
        cache.write(_file_name(unit, portable), code)


@functools.cache
def _key(portable: bool) -> str:
    return builds.key(builds.processor(portable), builds.CHECKED)


def _file_name(unit: Unit, portable: bool) -> str:
    return f"native-{_key(portable)}-{unit.name}"


def _cached(unit: Unit, portable: bool) -> bytes | None:
    return cache.read(_file_name(unit, portable))


@functools.cache
def _engine() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
