"""The process that compiles: it reads the names of units from standard input, and prints their object files."""

import importlib
import json
import os
import sys
import traceback

import llvmlite.binding as llvm

from skybasket.engine.native import builds, lowering
from skybasket.engine.native.units import Unit
from skybasket.engine.native.workshop import REPLY


def object_file(unit: Unit, portable: bool) -> bytes:
    entry = lowering.entry_for(unit)
    module = llvm.parse_assembly(entry.inspect_llvm())
    # numba would report an exception through its runtime, which is not there when the code runs. No kernel raises one.
    absent = [
        one.name for one in module.functions if one.is_declaration and one.name.startswith(("numba_", "NRT_", "Py"))
    ]
    traps = "".join(f"define void @{name}() {{ call void @llvm.trap() unreachable }}" for name in absent)
    module.link_in(llvm.parse_assembly(f"declare void @llvm.trap() {traps}"))
    for function in (one for one in module.functions if not one.is_declaration):
        if function.name == entry.native_name:
            function.name = unit.name
        else:
            function.linkage = "internal"
            function.add_function_attribute("alwaysinline")
    for variable in (one for one in module.global_variables if not one.is_declaration):
        variable.linkage = "internal"
    triple, cpu, features = builds.processor(portable)
    machine = llvm.Target.from_triple(triple).create_target_machine(cpu, features, opt=2, jit=True)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = False  # Rows are too short to make up for either's set-up.
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def main() -> None:
    for line in sys.stdin:
        software, module, name, given, portable = json.loads(line)
        if software != builds.software():  # Its code would be kept under the wrong key, and might not fit its caller.
            sys.exit("skybasket, numba or Python has changed since this process started.")
        unit = Unit.of(getattr(importlib.import_module(module), name), given)
        try:
            code = object_file(unit, portable)
        except Exception as error:
            traceback.print_exc()
            sys.exit(" ".join(f"{type(error).__name__}: {error}".split()))  # The last line is shown as the cause.
        print(f"\n{REPLY}{code.hex()}", flush=True)
    os._exit(0)  # Tearing numba down takes long.
