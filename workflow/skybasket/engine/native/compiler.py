"""The process that compiles: it reads the names of units from standard input, and writes their object files."""

from __future__ import annotations

import importlib
import json
import os
import pickle
import sys

import llvmlite.binding as llvm

from skybasket.engine.native import lowering
from skybasket.engine.native.units import Unit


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
    cpu, features = ("", "") if portable else (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, opt=2, jit=True)
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = False  # Rows are too short to make up for either's set-up.
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def main() -> None:
    for line in sys.stdin:
        module, name, given, portable = json.loads(line)
        unit = Unit.of(getattr(importlib.import_module(module), name), given)
        pickle.dump(object_file(unit, portable), sys.stdout.buffer)
        sys.stdout.buffer.flush()
    os._exit(0)  # Tearing numba down takes long.
