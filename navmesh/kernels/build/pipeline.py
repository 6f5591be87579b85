"""Compiles one Python function to LLVM code, with only those parts of numba's compiler that kernels need.

numba optimises every function and makes machine code of it, then does both again inside each caller. Here
that waits until a whole kernel is linked. Reference counting is left out, so nothing can allocate, and so are
the passes for features that kernels do not use. numba's contexts are adapted in copies, because the
program may use numba too.
"""

import copy
from functools import cache
from types import BuiltinFunctionType
from typing import Any

import llvmlite.binding as llvm
from numba.core import compiler, ir, lowering, typed_passes, types, untyped_passes
from numba.core.cgutils import unpack_tuple
from numba.core.codegen import JITCodeLibrary
from numba.core.ir_utils import build_definitions
from numba.core.registry import cpu_target
from numba.core.rewrites import rewrite_registry
from numba.core.runtime import rtsys
from numba.core.ssa import reconstruct_ssa
from numba.core.targetconfig import ConfigStack
from numba.core.transforms import canonicalize_cfg
from numba.extending import models, register_model
from numba.np.arrayobj import load_item, store_item

from navmesh.kernels.modes import CHECKS_BOUNDS

TRIPLE = llvm.get_process_triple()


def compile_function(function: Any, argument_types: Any, symbol: str, is_hot: bool) -> tuple[Any, Any]:
    """Returns an LLVM module that exports the function as `symbol`, and the function's return type."""
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.boundscheck, flags.forceinline = False, "numpy", CHECKS_BOUNDS, is_hot
    library = _Library(context().codegen(), symbol)
    function_compiler = _Compiler(
        context().typing_context, context(), library, argument_types, None, flags, {}
    )
    state = function_compiler.compile_extra(function)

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
    """Hides all that the module defines but `exported`, so that LLVM may inline it, change it or drop it."""
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in exported:
            value.linkage = "internal"


@cache
def context() -> Any:
    """Returns a copy of numba's target context that caches the lookups which it repeats most."""
    target = cpu_target.target_context
    target.refresh()
    original, typing = target.typing_context, copy.copy(target.typing_context)

    def look_up_global(value: Any) -> Any:
        kind = original._lookup_global(value)
        return _with_cache(kind) if type(kind) is types.Function else kind

    type_of_value, type_of_builtin = typing.resolve_value_type, cache(typing.resolve_value_type)

    def resolve_value_type(value: Any) -> Any:
        return type_of_builtin(value) if isinstance(value, BuiltinFunctionType) else type_of_value(value)

    typing._lookup_global, typing.resolve_value_type = look_up_global, resolve_value_type
    typing.find_matching_getattr_template = cache(typing.find_matching_getattr_template)
    typing.resolve_getattr = cache(typing.resolve_getattr)
    return target.subtarget(typing_context=typing, get_abi_sizeof=cache(target.get_abi_sizeof))


@cache
def _with_cache(kind: Any) -> Any:
    return _CachingFunction(kind.templates)


class _CachingFunction(types.Function):
    """The type of an operator or builtin, which keeps the signatures that it finds. numba's searches for each use."""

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


register_model(_CachingFunction)(models.OpaqueModel)


class _Library(JITCodeLibrary):
    """Keeps the module that numba gives it, and makes no machine code of it."""

    def add_llvm_module(self, module: Any) -> None:
        self.module = module


class _Compiler(compiler.CompilerBase):
    """Runs the steps of numba's passes without their analysis of live variables, which only reference counts need."""

    def _compile_core(self) -> Any:
        state = self.state
        with ConfigStack().enter(state.flags.copy()):
            self._run(untyped_passes.TranslateByteCode, untyped_passes.FixupArgs)
            state.func_ir.blocks = canonicalize_cfg(state.func_ir.blocks)
            self._run(untyped_passes.RewriteSemanticConstants, untyped_passes.DeadBranchPrune)
            self._rewrite_constant_operands()
            self._replace_code(reconstruct_ssa(state.func_ir))
            self._run(typed_passes.NopythonTypeInference)
            _make_indices_unsigned(state.calltypes)
            self._replace_code(typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir))
            self._run(typed_passes.InlineOverloads, _LoweringPass)
        return state

    def _run(self, *passes: Any) -> None:
        for kind in passes:
            step = kind()
            step.analysis = {kind: None}  # some look it up, but none uses it
            step.run_pass(self.state)

    def _rewrite_constant_operands(self) -> None:
        """Marks the indices, exponents and exceptions that are constants, since their types depend on that."""
        code = self.state.func_ir
        for kind in rewrite_registry.rewrites["before-inference"]:
            rewrite = kind(self.state)
            for label in code.blocks:
                while rewrite.match(code, code.blocks[label], None, None):
                    code.blocks[label] = rewrite.apply()

    def _replace_code(self, code: Any) -> None:
        code._definitions = build_definitions(code.blocks)
        self.state.func_ir = code


class _Lowering(lowering.Lower):
    """Writes the commonest statements in fewer instructions than numba does. They optimise to the same code."""

    def lower_inst(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):  # numba would first format it, for a log that is off
            name = statement.target.name
            self.storevar(self.lower_assign(self.typeof(name), statement), name)
        else:
            super().lower_inst(statement)

    def lower_getitem(self, wanted: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if not _indexes_one_item(signature):
            return super().lower_getitem(wanted, expression, array, index, signature)
        pointer = self._item_pointer(array, index, signature)
        item = load_item(self.context, self.builder, signature.args[0], pointer)
        return self.context.cast(self.builder, item, signature.return_type, wanted)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> None:
        if not _indexes_one_item(signature):
            super().lower_setitem(array, index, value, signature)
            return
        array_type, _, value_type = signature.args
        item = self.context.cast(self.builder, self._load_as(value, value_type), value_type, array_type.dtype)
        store_item(self.context, self.builder, array_type, item, self._item_pointer(array, index, signature))

    def _item_pointer(self, array: Any, index: Any, signature: Any) -> Any:
        builder, (array_type, index_type, *_) = self.builder, signature.args
        fields, model = self._load_as(array, array_type), self.context.data_model_manager[array_type]
        indices = self._load_as(index, index_type)
        offset, *others = [indices] if index_type == types.uint64 else unpack_tuple(builder, indices)
        for axis, position in enumerate(others, 1):
            length = builder.extract_value(fields, [model.get_field_position("shape"), axis])
            offset = builder.add(builder.mul(offset, length), position)
        return builder.gep(model.get(builder, fields, "data"), [offset])

    def _load_as(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)


class _LoweringPass(typed_passes.NativeLowering):
    lowering_class = _Lowering


def _indexes_one_item(signature: Any) -> bool:
    """Returns whether a lookup names one item of a C-ordered array, and needs no check of its bounds."""
    array, index = signature.args[:2]
    indices = [*index] if isinstance(index, types.BaseTuple) else [index]
    is_plain = isinstance(array, types.Array) and array.layout == "C" and not CHECKS_BOUNDS
    return is_plain and indices == [types.uint64] * array.ndim


def _make_indices_unsigned(calls: Any) -> None:
    """Treats an array's index as unsigned, which spares the test for counting from the end."""
    for step, call in list(calls.items()):
        is_lookup = isinstance(step, ir.SetItem) or getattr(step, "op", None) == "getitem"
        if is_lookup and isinstance(call.args[0], types.Array):
            del calls[step]
            calls[step] = call.replace(args=(call.args[0], _unsigned(call.args[1]), *call.args[2:]))


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(each) for each in index])
    return types.uint64 if isinstance(index, types.Integer) else index
