"""Turns kernels into object code: links them with all that they call, optimises the whole, and emits it."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba.core.compiler_lock import global_compiler_lock

from navmesh.kernels.build.datatypes import numba_type
from navmesh.kernels.build.lowering import Unit, lower
from navmesh.kernels.build.pipeline import keep_private
from navmesh.kernels.build.wrapper import wrap
from navmesh.kernels.calling import parameters


def lower_kernels(functions: Iterable[Any]) -> list[list[Unit]]:
    """Lowers each kernel for the types that it is annotated with. Returns its unit and those of all that it calls."""
    with global_compiler_lock, _collector_paused():
        return [lower(each, tuple(map(numba_type, parameters(each).values()))) for each in functions]


def optimised_module(kernels: dict[str, Any], machine: Any) -> Any:
    """Returns an LLVM module, optimised for `machine`, that exports each function's wrapper under the given symbol."""
    with global_compiler_lock, _collector_paused():
        wrappers, bitcodes = [], dict[str, bytes]()
        for symbol, units in zip(kernels, lower_kernels(kernels.values()), strict=True):
            wrappers.append(wrap(units[0], symbol))
            bitcodes |= {unit.symbol: unit.bitcode for unit in units}
        parts = [*map(llvm.parse_assembly, wrappers), *map(llvm.parse_bitcode, bitcodes.values())]
        module = _link([_retarget(machine, part) for part in parts])
        keep_private(module, set(kernels))
        module.verify()
        _optimise(module, machine)
        _refuse_runtime(module, kernels)
        return module


def emit(module: Any, machine: Any) -> bytes:
    """Returns the module as the bytes of an object file."""
    return machine.emit_object(_retarget(machine, module))


def _link(modules: list[Any]) -> Any:
    """Joins the modules into the first, by halves, because LLVM scans the whole destination for each that it adds."""
    if len(modules) > 1:
        middle = len(modules) // 2
        _link(modules[:middle]).link_in(_link(modules[middle:]))
    return modules[0]


def _retarget(machine: Any, module: Any) -> Any:
    """Marks the module as meant for `machine`. numba lowers for this one, but every target lays data out alike."""
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return module


def _optimise(module: Any, machine: Any) -> None:
    options = llvm.create_pipeline_tuning_options(speed_level=3)
    options.loop_vectorization, options.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, options)
    builder.getModulePassManager().run(module, builder)


def _refuse_runtime(module: Any, kernels: dict[str, Any]) -> None:
    """Raises TypeError if the code calls into numba, because it will run in processes that have none."""
    for value in (*module.functions, *module.global_variables):
        is_helper = value.is_declaration and value.name.lower().startswith(("numba", "nrt_", "_zn", ".numba"))
        if is_helper or value.name.startswith("numba.dynamic"):
            raise TypeError(f"{' or '.join(kernels)} needs {value.name}, which only numba's runtime has")


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Pauses the garbage collector, which would otherwise take a tenth of the compiler's time."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()
