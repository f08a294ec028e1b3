"""What both ways tell numba: its options, the types of scalars, and the compiled forms of `operations`."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skybasket.engine.native import operations

OPTIONS = {"_nrt": False, "error_model": "numpy"}
SCALARS = {int: types.int64, bool: types.boolean, float: types.float64, None: types.none}
WORD = ir.IntType(64)
WORDS = WORD.as_pointer()


def _emitted(result: Any, emit: Callable[..., Any]) -> Any:
    """`emit` takes the builder, an array's data or a record's address, and whole numbers."""

    def typed(_: Any, *actual: Any) -> Any:
        def lowered(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, *rest = cgutils.unpack_tuple(builder, arguments[0])
            if isinstance(actual[0], types.Array):
                first = context.make_array(actual[0])(context, builder, first).data
            rest = [context.cast(builder, one, own, types.int64) for one, own in zip(rest, actual[1:], strict=True)]
            value = emit(builder, first, *rest)
            return context.get_dummy_value() if result == types.none else value

        return result(types.StarArgTuple.from_types(actual)), lowered

    return intrinsic(typed)


def _prefetch(builder: Any, data: Any, index: Any) -> None:
    flag = ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [WORDS, flag, flag, flag])
    address = builder.bitcast(builder.gep(data, [index]), WORDS)
    fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(fetch, [address, flag(0), flag(3), flag(1)])  # To read, into every cache, as data.


def _add_to_fields(builder: Any, record: Any, *values: Any) -> None:
    vector = ir.VectorType(WORD, len(values))
    address, added = builder.bitcast(record, vector.as_pointer()), vector(None)
    # Of a tally's values the second changes most often, so the others may be put together outside a loop.
    for lane in (*range(2, len(values)), 0, 1):
        added = builder.insert_element(added, values[lane], WORD(lane))
    builder.store(builder.add(builder.load(address, align=8), added), address, align=8)


def _atomic(operation: str) -> Any:
    return _emitted(types.int64, lambda builder, data, value: builder.atomic_rmw(operation, data, value, "seq_cst"))


_FORMS: dict[Callable[..., Any], Any] = {
    operations.wide: numba.int64,
    operations.bit_count: _emitted(types.int64, lambda builder, bits: builder.ctpop(bits)),
    # The C library's, since numba's own needs its runtime.
    operations.log_gamma: types.ExternalFunction("lgamma", types.float64(types.float64)),
    operations.fetch_and_add: _atomic("add"),
    operations.exchange: _atomic("xchg"),
    operations.prefetch: _emitted(types.none, _prefetch),
    operations.add_to_fields: _emitted(types.none, _add_to_fields),
}


def compiled_form(value: Any) -> Any:
    """Of an operation. Anything else stays as it is."""
    return _FORMS.get(value, value) if callable(value) else value
