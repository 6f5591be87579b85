"""Kernels as object code: linked with all that they call, optimised as a whole, and emitted."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from navmesh.kernels.build.datatypes import numba_type
from navmesh.kernels.build.lowering import lower
from navmesh.kernels.build.pipeline import keep_private
from navmesh.kernels.build.wrapper import wrap
from navmesh.kernels.calling import parameters


def optimised_module(kernels: dict[str, Any], machine: Any) -> Any:
    """An LLVM module, tuned for the target `machine`. It exports each function's wrapper under the given symbol."""
    with global_compiler_lock, _collector_paused():
        module, linked = _aimed_at(machine, llvm.parse_assembly("")), set()
        for symbol, function in kernels.items():
            units = lower(function, tuple(map(numba_type, parameters(function).values())))
            module.link_in(_aimed_at(machine, llvm.parse_assembly(wrap(units[0], symbol))))
            for unit in units:
                if unit.symbol not in linked:
                    linked.add(unit.symbol)
                    module.link_in(_aimed_at(machine, llvm.parse_bitcode(unit.bitcode)))
        keep_private(module, set(kernels))
        module.verify()
        _optimise(module, machine)
        _refuse_runtime(module, kernels)
        return module


def emit(module: Any, machine: Any) -> bytes:
    """The module as an object file."""
    return machine.emit_object(_aimed_at(machine, module))


def _aimed_at(machine: Any, module: Any) -> Any:
    """numba lowers for this machine, but every target lays data out alike, so its bitcode suits them all."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return module


def _optimise(module: Any, machine: Any) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)


def _refuse_runtime(module: Any, kernels: dict[str, Any]) -> None:
    """The code will run in processes that have no numba."""
    for value in (*module.functions, *module.global_variables):
        is_helper = value.is_declaration and value.name.lower().startswith(("numba", "nrt_", "_zn", ".numba"))
        if is_helper or value.name.startswith("numba.dynamic"):
            raise TypeError(f"{' or '.join(kernels)} needs {value.name}, which only numba's runtime has")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes many short-lived objects, and collecting them as it goes wastes a tenth of the time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
