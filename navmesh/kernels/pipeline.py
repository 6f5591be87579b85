"""A leaner way through numba's compiler, which halves the wait on a first run.

numba optimises every function and makes machine code of it, then does both again inside each caller. A
subkernel never runs alone, so here it stays as plain LLVM code until a kernel links it in. Passes for
features that kernels do not use are left out.
"""

from typing import Any

from numba.core import ir, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference

_UNUSED_PASSES = {
    "WithLifting",
    "InlineClosureLikes",
    "MakeFunctionToJitFunction",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
}


class KernelCompiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [step for step in pipeline.passes if step[0].__name__ not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]


class SubkernelCompiler(KernelCompiler):
    def define_pipelines(self) -> list[Any]:
        self.state.flags.no_compile = True
        self.state.library = _LinkOnlyLibrary(
            self.state.targetctx.codegen(), self.state.func_id.func_qualname
        )
        return super().define_pipelines()


class HotCompiler(SubkernelCompiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(_UnsignedIndices, NopythonTypeInference)
        pipeline.finalize()
        return [pipeline]


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    """Treat an array's index as unsigned, which spares the test for counting from the end."""

    _name = "navmesh_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for step, call in list(state.calltypes.items()):
            is_lookup = isinstance(step, ir.SetItem) or getattr(step, "op", None) == "getitem"
            if (
                is_lookup
                and isinstance(call.args[0], types.Array)
                and isinstance(call.args[1], types.Integer)
            ):
                del state.calltypes[step]
                state.calltypes[step] = call.replace(args=(call.args[0], types.uint64, *call.args[2:]))
        return True


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
