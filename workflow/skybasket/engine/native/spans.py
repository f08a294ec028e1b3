"""A kernel's flat arrays, in numba. No index counts from the end, and no slice starts outside its array.

Allowing for those would slow every short loop. With NUMBA_BOUNDSCHECK=1, each is checked. A slice with a step does not
compile.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import lower_builtin, lower_cast, models, register_model

from skybasket.engine.native.intrinsics import WORD

NO_STEP = "A kernel's arrays are contiguous, so a slice cannot have a step."


class Span(types.Array):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        super().__init__(element, 1, "C", name=f"span({element})")

    def copy(self, **_: Any) -> Span:
        """How numba finds the type of a slice."""
        return self


register_model(Span)(models.ArrayModel)


def array_at(context: Any, builder: Any, kind: Any, address: Any, shape: list[Any]) -> Any:
    array = context.make_array(kind)(context, builder)
    array.itemsize = size = WORD(context.get_abi_sizeof(array.data.type.pointee))
    strides = [builder.mul(size, extent) for extent in shape[1:]] + [size]
    array.data = builder.bitcast(address, array.data.type)
    array.shape, array.strides = cgutils.pack_array(builder, shape), cgutils.pack_array(builder, strides)
    array.nitems = builder.mul(*shape) if len(shape) > 1 else shape[0]
    return array._getvalue()


def _check(builder: Any, low: Any, comparison: str, high: Any) -> None:
    if numba.config.BOUNDSCHECK:
        with builder.if_then(builder.not_(builder.icmp_unsigned(comparison, low, high))):
            builder.call(
                cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.VoidType(), []), "llvm.trap"), []
            )


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    _check(builder, index, "<", array.nitems)
    return builder.gep(array.data, [index], inbounds=True)


def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.unpack_value(builder, signature.args[0].dtype, _element(context, builder, signature, arguments))


def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    element = signature.args[0].dtype
    value = context.cast(builder, arguments[2], signature.args[2], element)
    context.pack_value(builder, element, value, _element(context, builder, signature, arguments))
    return context.get_dummy_value()


def _slice(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    if signature.args[1].has_step:
        raise NumbaError(NO_STEP)
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    edges = context.make_helper(builder, signature.args[1], arguments[1])
    stop = builder.select(builder.icmp_signed("<", edges.stop, array.nitems), edges.stop, array.nitems)
    _check(builder, edges.start, "<=", stop)
    _check(builder, stop, "<=", array.nitems)
    address = builder.gep(array.data, [edges.start])
    return array_at(context, builder, signature.args[0], address, [builder.sub(stop, edges.start)])


def _cast(context: Any, builder: Any, before: Any, after: Any, array: Any) -> Any:
    """A row of a table may stand where a span does."""
    if before.layout != "C":
        raise NumbaError(NO_STEP)
    return array


lower_builtin(operator.getitem, Span, types.Integer)(_get)
lower_builtin(operator.setitem, Span, types.Integer, types.Any)(_set)
lower_builtin(operator.getitem, Span, types.SliceType)(_slice)
lower_cast(Span, types.Array)(_cast)
lower_cast(types.Array, Span)(_cast)
