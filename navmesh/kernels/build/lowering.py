"""Lowers each function to LLVM bitcode, once for each list of argument types, and keeps it in the cache.

The bitcode of such a `Unit` holds the function alone. It calls other subkernels by their symbols, which are
digests, so units that different processes made can be linked together.
"""

import inspect
import pickle
from functools import cache as memoised
from functools import partial
from typing import Any, NamedTuple

import numba
from numba.core import cgutils, errors, types, typing
from numba.extending import models, register_model

from navmesh.kernels.build import cache, pipeline
from navmesh.kernels.build.fingerprints import describe, digest, fingerprint, reachable
from navmesh.kernels.build.intrinsics import INTRINSICS
from navmesh.kernels.subkernels import is_hot


class Unit(NamedTuple):
    """A function, lowered for one list of argument types."""

    symbol: str
    fingerprint: str
    argument_types: tuple[Any, ...]
    return_type: Any
    bitcode: bytes
    calls: list[tuple[str, tuple[Any, ...]]]  # fingerprints and argument types


_functions: dict[str, Any] = {}  # by fingerprint
_units: dict[tuple[str, tuple[Any, ...]], Unit] = {}
_called: dict[str, Unit] = {}  # by symbol
_being_compiled: set[str] = set()
_signature = memoised(inspect.signature)


def lower(function: Any, argument_types: tuple[Any, ...]) -> list[Unit]:
    """Returns the function's unit, then those of all that it calls. The caller must hold numba's compiler lock."""
    for reached in reachable(function):
        _register(reached)
    calls = [(fingerprint(function), argument_types)]
    for call in calls:
        calls += [callee for callee in _unit(*call).calls if callee not in calls]
    return [_unit(*call) for call in calls]


def declare(unit: Unit, module: Any) -> Any:
    """Declares the unit's function in another module, so that code there can call it."""
    signature = pipeline.context().call_conv.get_function_type(unit.return_type, unit.argument_types)
    return cgutils.get_or_insert_function(module, signature, unit.symbol)


def _register(function: Any) -> None:
    """Gives the function the attribute from which numba takes a global's type."""
    _functions[fingerprint(function)] = function
    if function in INTRINSICS:
        function._numba_type_ = pipeline.context().typing_context.resolve_value_type(INTRINSICS[function])
    else:
        function._numba_type_ = _SubkernelType(function)


def _unit(key: str, argument_types: tuple[Any, ...]) -> Unit:
    """Returns the unit of the function with this fingerprint, from memory, from the cache or from numba."""
    if (key, argument_types) in _units:
        return _units[key, argument_types]
    versions = cache.BITCODE_VERSION, numba.__version__, pipeline.TRIPLE
    symbol = f"{_functions[key].__name__}.{digest(versions, key, [*map(_describe_type, argument_types)])}"
    if stored := cache.read(f"{symbol}.bitcode"):
        unit = pickle.loads(stored)
    else:
        unit = _compile(symbol, key, argument_types)
        cache.write(f"{symbol}.bitcode", pickle.dumps(unit))
    _units[key, argument_types] = unit
    return unit


def _compile(symbol: str, key: str, argument_types: tuple[Any, ...]) -> Unit:
    function = _functions[key]
    if symbol in _being_compiled:
        raise errors.UnsupportedError(f"{function.__name__} calls itself, which compiled code may not")
    _being_compiled.add(symbol)
    try:
        module, return_type = pipeline.compile_function(function, argument_types, symbol, is_hot(function))
    except Exception as error:
        error.add_note(f"while compiling {function.__module__}.{function.__name__}")
        raise
    finally:
        _being_compiled.remove(symbol)
    if isinstance(return_type, types.Optional):
        raise errors.TypingError(f"{function.__name__} must return a value on every path, or on none")
    callees = [_called[f.name] for f in module.functions if f.is_declaration and f.name in _called]
    calls = [(callee.fingerprint, callee.argument_types) for callee in callees]
    return Unit(symbol, key, argument_types, return_type, module.as_bitcode(), calls)


def _describe_type(kind: Any) -> object:
    """Describes a type by its name and what that leaves out: a named tuple's fields, an enumeration's members."""
    items = [*map(_describe_type, kind)] if isinstance(kind, types.BaseTuple) else []
    return str(kind), describe(getattr(kind, "instance_class", None)), items


class _SubkernelType(types.Callable, types.Dummy):
    """The type that numba sees for a subkernel. Asking for the type of a call lowers the subkernel."""

    def __init__(self, function: Any) -> None:
        self.fingerprint = fingerprint(function)
        super().__init__(f"{function.__name__}.{self.fingerprint}")

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        parameters = _signature(_functions[self.fingerprint])
        argument_types = typing.fold_arguments(
            parameters,
            arguments,
            keywords,
            lambda place, parameter, given: _widened(given),
            lambda place, parameter, default: numba.typeof(default),
            lambda place, parameter, given: types.Tuple(given),
        )
        unit = _unit(self.fingerprint, tuple(argument_types))
        return typing.signature(unit.return_type, *argument_types).replace(pysig=parameters)

    def get_call_signatures(self) -> Any:
        return [], True

    def get_impl_key(self, signature: Any) -> Any:
        unit = _unit(self.fingerprint, signature.args)
        if unit.symbol not in _called:
            _called[unit.symbol] = unit
            pipeline.context()._defns[unit.symbol].append(partial(_emit_call, unit), unit.argument_types)
        return unit.symbol


register_model(_SubkernelType)(models.OpaqueModel)


def _emit_call(unit: Unit, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Emits a call of the unit that passes on any exception. numba's own takes four times the instructions."""
    convention = context.call_conv
    callee = declare(unit, builder.module)
    result = cgutils.alloca_once(builder, callee.args[0].type.pointee)
    exception = convention._get_excinfo_argument(builder.function)
    values = convention._get_arg_packer(unit.argument_types).as_arguments(builder, values)
    status = builder.call(callee, [result, exception, *values])
    with builder.if_then(cgutils.is_not_null(builder, status), likely=False):
        builder.ret(status)
    return context.get_returned_value(builder, unit.return_type, builder.load(result))


def _widened(argument: Any) -> Any:
    """Returns the type to lower an argument as, so that literals and narrow integers do not each need a unit."""
    plain = types.unliteral(argument)
    return types.int64 if isinstance(plain, types.Integer) and plain != types.uint64 else plain
