"""Runs kernels as machine code. These names are all that the rest of the package may use.

Kernels never allocate: Python owns every array. That lets them run without numba's runtime, whose reference counting
would cost more than the work of a small node.
"""

from skybasket.engine.native.builds import SOURCES
from skybasket.engine.native.dispatch import compile_all, kernel, prepare
from skybasket.engine.native.operations import (
    add_to_fields,
    bit_count,
    exchange,
    fetch_and_add,
    log_gamma,
    prefetch,
    wide,
)
from skybasket.engine.native.units import step

__all__ = [
    "SOURCES",
    "add_to_fields",
    "bit_count",
    "compile_all",
    "exchange",
    "fetch_and_add",
    "kernel",
    "log_gamma",
    "prefetch",
    "prepare",
    "step",
    "wide",
]
