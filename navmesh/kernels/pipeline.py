"""A leaner way through numba's compiler, which halves the wait on a first run.

numba optimises every function and makes machine code of it, then does both again inside each caller. A
subkernel never runs alone, so here it stays as plain LLVM code until a kernel links it in. Passes for
features that kernels do not use are left out.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder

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


class _LinkOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
