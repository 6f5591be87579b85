"""A lean way through numba's compiler, from one Python function to its LLVM code.

numba optimises every function and makes machine code of it, then does both again inside each caller. Here
that waits until a whole kernel is linked. Reference counting is left out, so nothing can allocate, and so are
the passes for features that kernels do not use. numba's contexts are adapted in copies, because the
program may use numba too.
"""

import copy
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, ir, typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.targetconfig import ConfigStack
from numba.extending import models, register_model

from navmesh.kernels.modes import CHECKS_BOUNDS

TRIPLE = llvm.get_process_triple()
_TYPING_PASSES = (
    untyped_passes.TranslateByteCode,
    untyped_passes.FixupArgs,
    untyped_passes.IRProcessing,
    untyped_passes.RewriteSemanticConstants,
    untyped_passes.DeadBranchPrune,
    untyped_passes.GenericRewrites,
    untyped_passes.ReconstructSSA,
    typed_passes.NopythonTypeInference,
)
_LOWERING_PASSES = (typed_passes.PreLowerStripPhis, typed_passes.InlineOverloads, typed_passes.NativeLowering)


def compile_function(function: Any, argument_types: Any, symbol: str, is_hot: bool) -> tuple[Any, Any]:
    """An LLVM module that exports only `symbol`, and the function's return type."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.boundscheck, flags.forceinline = False, "numpy", CHECKS_BOUNDS, is_hot
    library = _Library(context().codegen(), symbol)
    lean = _Compiler(context().typing_context, context(), library, argument_types, None, flags, {})
    state = lean.compile_extra(function)

    module = library.module
    module.get_function(state.cr.fndesc.mangled_name).name = symbol
    for helpers in dict.fromkeys(library._linking_libraries):
        if helpers is not rtsys.library:
            module.link_in(helpers._get_module_for_linking(), preserve=True)
    keep_private(module, {symbol})
    simplification, builder = context().codegen()._function_pass_manager()
    simplification.run(module.get_function(symbol), builder)
    return module, state.return_type


def keep_private(module: Any, exported: set[str]) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"


@cache
def context() -> Any:
    """numba's target context, with memory for the questions that it is asked most."""
    target = cpu_target.target_context
    target.refresh()

    def look_up(value: Any) -> Any:
        kind = target.typing_context._lookup_global(value)
        return _remembering(kind) if type(kind) is types.Function else kind

    typing_context = copy.copy(target.typing_context)
    typing_context._lookup_global = look_up
    return target.subtarget(typing_context=typing_context, get_abi_sizeof=cache(target.get_abi_sizeof))


@cache
def _remembering(kind: Any) -> Any:
    return _RememberingFunction(kind.templates)


class _RememberingFunction(types.Function):
    """An operator or builtin. numba would search its templates anew for each use, several times over."""

    def __init__(self, templates: Any) -> None:
        super().__init__(templates)
        self._found: dict[Any, Any] = {}

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        call = tuple(arguments), tuple(dict(keywords).items())
        if call not in self._found:
            signature = super().get_call_type(context, arguments, keywords)
            self._found[call] = signature, self._impl_keys[signature.args]
        signature, self._impl_keys[signature.args] = self._found[call]
        return signature


register_model(_RememberingFunction)(models.OpaqueModel)


class _Library(JITCodeLibrary):
    def add_llvm_module(self, module: Any) -> None:
        self.module = module


class _Compiler(compiler.CompilerBase):
    def _compile_core(self) -> Any:
        with ConfigStack().enter(self.state.flags.copy()):
            self._run(_TYPING_PASSES)
            _make_indices_unsigned(self.state.calltypes)
            self._run(_LOWERING_PASSES)
        return self.state

    def _run(self, passes: Any) -> None:
        for kind in passes:
            step = kind()
            step.analysis = {kind: None}  # some look it up, but none uses it
            step.run_pass(self.state)


def _make_indices_unsigned(calls: Any) -> None:
    """Treat an array's index as unsigned, which spares the test for counting from the end."""
    for step, call in list(calls.items()):
        is_lookup = isinstance(step, ir.SetItem) or getattr(step, "op", None) == "getitem"
        if is_lookup and isinstance(call.args[0], types.Array):
            del calls[step]
            calls[step] = call.replace(args=(call.args[0], _unsigned(call.args[1]), *call.args[2:]))


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(each) for each in index])
    return types.uint64 if isinstance(index, types.Integer) else index
