"""How numba compiles kernels and steps for the native way, and how kernels pass their arguments as words."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite.binding as llvm
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model

from skybasket.engine.native.intrinsics import OPTIONS, SCALARS, WORD, WORDS, compiled_form
from skybasket.engine.native.signatures import Buffer, Members, members_of, size_of
from skybasket.engine.native.spans import Span, array_at
from skybasket.engine.native.units import Unit, is_kernel, is_step, with_globals


@functools.cache
def _jitted(function: Callable[..., Any]) -> Any:
    return numba.njit(with_globals(function, _compiled_form), no_cfunc_wrapper=True, no_cpython_wrapper=True, **OPTIONS)


def _compiled_form(value: Any) -> Any:
    if is_kernel(value):
        return _called(value)
    return _jitted(value) if is_step(value) else compiled_form(value)


class _Laid(types.Type):  # type: ignore[misc]
    """A named tuple that stays in its words. To pass it on is to pass one address, and not dozens of arrays."""

    def __init__(self, members: Members) -> None:
        self.members = members
        super().__init__(members.owner.__name__)


@register_model(_Laid)
class _Address(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, laid: _Laid) -> None:
        super().__init__(manager, laid, WORDS)


@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = _Laid

    def generic_resolve(self, laid: _Laid, name: str) -> Any:
        return _type_of(laid.members.kinds[name])


def _type_of(kind: Any) -> Any:
    if isinstance(kind, Buffer):
        element = numba.from_dtype(kind.dtype)
        return (element, Span(element), types.Array(element, 2, "C"))[kind.dimensions]
    return _Laid(kind) if isinstance(kind, Members) else SCALARS[kind]


@lower_getattr_generic(_Laid)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, laid: _Laid, address: Any, name: str) -> Any:
    kinds = laid.members.kinds
    kind, own = kinds[name], _type_of(kinds[name])
    if kind is None:
        return context.get_dummy_value()
    start = sum(map(size_of, list(kinds.values())[: list(kinds).index(name)]))
    first, *shape = words = [builder.load(builder.gep(address, [WORD(start + at)])) for at in range(size_of(kind))]
    for word in words:
        word.set_metadata("invariant.load", builder.module.add_metadata([]))
    if not shape:
        convert = builder.trunc if kind is bool else builder.bitcast if kind in (int, float) else builder.inttoptr
        return convert(first, context.get_value_type(own))
    return array_at(context, builder, own, builder.inttoptr(first, WORDS), shape)


def _written(context: Any, builder: Any, members: Members, values: Sequence[Any], actual: Sequence[Any]) -> Any:
    """What `lay_out` does in Python, on a kernel's stack."""
    words = []
    for kind, value, own in zip(members.kinds.values(), values, actual, strict=True):
        if isinstance(own, types.BaseNamedTuple):
            value = _written(context, builder, kind, cgutils.unpack_tuple(builder, value), own.types)
        else:
            value = context.cast(builder, value, own, _type_of(kind))
        if isinstance(own, types.Array):
            array = context.make_array(own)(context, builder, value)
            words += [builder.ptrtoint(array.data, WORD), *cgutils.unpack_tuple(builder, array.shape)]
        elif kind is not None:
            convert = builder.zext if kind is bool else builder.bitcast if kind in (int, float) else builder.ptrtoint
            words.append(convert(value, WORD))
    address = cgutils.alloca_once(builder, WORD, len(words))
    for at, word in enumerate(words):
        builder.store(word, builder.gep(address, [WORD(at)]))
    return address


@functools.cache
def _called(function: Callable[..., Any]) -> Any:
    """A kernel as other kernels see it: a symbol, which is found when both have been loaded."""
    names = list(inspect.signature(function).parameters)

    def typed(_: Any, *actual: Any) -> Any:
        unit = Unit.of(function, [name for name, own in zip(names, actual, strict=True) if own != types.none])

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = cgutils.unpack_tuple(builder, arguments[0])
            symbol = cgutils.get_or_insert_function(builder.module, ir.FunctionType(WORD, [WORDS]), unit.name)
            llvm.add_symbol(unit.name, 1)  # numba links all that it compiles, though nothing runs in this process.
            return builder.call(symbol, [_written(context, builder, members_of(*unit), values, actual)])

        return types.int64(types.StarArgTuple.from_types(actual)), emit

    return intrinsic(typed)


def entry_for(unit: Unit) -> Any:
    """A C function that takes the address of its arguments' words."""
    members, kernel = members_of(*unit), _jitted(unit.function)
    tupled = types.Tuple([_type_of(kind) for kind in members.kinds.values()])

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [_read(context, builder, _Laid(members), arguments[0], name) for name in members.kinds]
        return context.make_tuple(builder, tupled, values)

    unpacked = intrinsic(lambda _, words: (tupled(words), emit))

    def with_result(words: Any) -> int:
        return kernel(*unpacked(words))

    def without_result(words: Any) -> int:
        kernel(*unpacked(words))
        return 0

    entry = without_result if unit.function.__annotations__["return"] is None else with_result
    return numba.cfunc(types.int64(types.CPointer(types.int64)), **OPTIONS)(entry)
