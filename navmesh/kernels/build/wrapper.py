"""Writes the C function through which Python calls a kernel.

That function checks and unboxes the arguments, releases the GIL, calls the kernel, and boxes its result.
It uses only the stable interface of Python 3.11 and what is the same in every NumPy 2, so one library serves them all.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from navmesh.kernels.build.datatypes import BundleType
from navmesh.kernels.build.lowering import Unit, declare
from navmesh.kernels.build.pipeline import context
from navmesh.kernels.calling import Item

_POINTER, _WORD, _INT, _REAL = ir.IntType(8).as_pointer(), ir.IntType(64), ir.IntType(32), ir.DoubleType()
_PY_EQ = 2

# What follows the header of a NumPy array: data, rank, shape, strides, base, dtype and flags.
_ARRAY = ir.LiteralStructType([_POINTER, _INT, _WORD.as_pointer(), _POINTER, _POINTER, _POINTER, _INT])
_C_ORDERED_ALIGNED_WRITEABLE = 0x0501


def wrap(unit: Unit, symbol: str) -> str:
    """Returns LLVM assembly that defines `symbol` as a METH_FASTCALL function. Its `self` is a tuple of `Item`s."""
    return str(_Wrapper(unit, symbol).module)


class _Wrapper:
    """Builds one kernel's wrapper in `module`. The docstrings below say what the code that is written does."""

    def __init__(self, unit: Unit, symbol: str) -> None:
        self.context, self.symbol = context(), symbol
        self.module = self.context.create_module(symbol)
        signature = ir.FunctionType(_POINTER, [_POINTER, _POINTER.as_pointer(), _WORD])
        function = ir.Function(self.module, signature, symbol)
        self.items, self.arguments, self.count = function.args
        self.builder = builder = ir.IRBuilder(function.append_basic_block())

        self.refusal = function.append_basic_block()
        with builder.goto_block(self.refusal):
            builder.ret(self._call_back(Item.REFUSE, self.arguments, self.count))
        self._require(builder.icmp_signed("==", self.count, _WORD(len(unit.argument_types))))
        self.header_size = self._call(_WORD, "PyLong_AsLongLong", self._item(Item.HEADER_SIZE))
        values = [self._unbox(place, kind) for place, kind in enumerate(unit.argument_types)]

        convention, callee = self.context.call_conv, declare(unit, self.module)
        thread = self._call(_POINTER, "PyEval_SaveThread")
        status, result = convention.call_function(
            builder, callee, unit.return_type, unit.argument_types, values
        )
        self._call(ir.VoidType(), "PyEval_RestoreThread", thread)
        with builder.if_then(status.is_error, likely=False):
            self._reraise(builder.load(status.excinfoptr))
        builder.ret(self._box(unit.return_type, result))

    def _call(self, returned: Any, name: str, *values: Any) -> Any:
        signature = ir.FunctionType(returned, [value.type for value in values])
        return self.builder.call(cgutils.get_or_insert_function(self.module, signature, name), values)

    def _call_back(self, item: Item, arguments: Any, count: Any) -> Any:
        """Calls one of the items. The stable interface has no PyObject_Vectorcall before Python 3.12."""
        packed = self._call(_POINTER, "PyTuple_New", count)
        self._fail_if(cgutils.is_null(self.builder, packed))
        with cgutils.for_range(self.builder, count) as loop:
            argument = self.builder.load(self.builder.gep(arguments, [loop.index]))
            self._call(ir.VoidType(), "Py_IncRef", argument)
            self._call(_INT, "PyTuple_SetItem", packed, loop.index, argument)
        result = self._call(_POINTER, "PyObject_CallObject", self._item(item), packed)
        self._call(ir.VoidType(), "Py_DecRef", packed)
        return result

    def _item(self, place: int) -> Any:
        return self._call(_POINTER, "PyTuple_GetItem", self.items, _WORD(int(place)))

    def _require(self, condition: Any) -> None:
        """Refuses the arguments unless the condition holds."""
        onward = self.builder.append_basic_block()
        self.builder.cbranch(condition, onward, self.refusal).set_weights([99, 1])
        self.builder.position_at_end(onward)

    def _fail_if(self, condition: Any) -> None:
        """Returns with the exception that Python has set."""
        with self.builder.if_then(condition, likely=False):
            self.builder.ret(_POINTER(None))

    def _reraise(self, exception: Any) -> None:
        builder = self.builder
        data, size = (
            builder.extract_value(exception, 0),
            builder.sext(builder.extract_value(exception, 1), _WORD),
        )
        pickled = self._call(_POINTER, "PyBytes_FromStringAndSize", data, size)
        self._fail_if(cgutils.is_null(builder, pickled))
        self._call_back(Item.RERAISE, cgutils.alloca_once_value(builder, pickled), _WORD(1))
        self._call(ir.VoidType(), "Py_DecRef", pickled)
        builder.ret(_POINTER(None))

    def _unbox(self, place: int, kind: Any) -> Any:
        builder = self.builder
        given = builder.load(builder.gep(self.arguments, [_WORD(place)]))
        if isinstance(kind, types.Number | types.Boolean):
            return self._unbox_number(given, kind)
        body = builder.bitcast(builder.gep(given, [self.header_size]), _POINTER.as_pointer())
        its_class = builder.load(builder.gep(body, [_WORD(-1)]))  # the header ends with it
        wanted = self._item(Item.FIRST_KIND + place)
        if isinstance(kind, BundleType):
            self._require(builder.icmp_unsigned("==", its_class, wanted))
            address = builder.load(body)
            self._require(cgutils.is_not_null(builder, address))
            return builder.bitcast(self._call(_POINTER, "PyLong_AsVoidPtr", address), _WORD.as_pointer())
        is_array = self._call(_INT, "PyType_IsSubtype", its_class, self._item(Item.ARRAY_CLASS))
        self._require(cgutils.is_not_null(builder, is_array))
        return self._unbox_array(builder.load(builder.bitcast(body, _ARRAY.as_pointer())), kind, wanted)

    def _unbox_number(self, given: Any, kind: Any) -> Any:
        builder = self.builder

        def convert(returned: Any, name: str) -> Any:
            value = self._call(returned, name, given)
            compare = builder.fcmp_ordered if returned == _REAL else builder.icmp_signed
            with builder.if_then(compare("==", value, returned(-1)), likely=False):
                self._fail_if(cgutils.is_not_null(builder, self._call(_POINTER, "PyErr_Occurred")))
            return value

        if kind == types.boolean:
            return cgutils.is_not_null(builder, convert(_INT, "PyObject_IsTrue"))
        if kind == types.int64:
            return convert(_WORD, "PyLong_AsLongLong")
        if kind == types.float64:
            return convert(_REAL, "PyFloat_AsDouble")
        parts = convert(_REAL, "PyComplex_RealAsDouble"), convert(_REAL, "PyComplex_ImagAsDouble")
        return cgutils.make_anonymous_struct(builder, parts)

    def _unbox_array(self, fields: Any, kind: Any, wanted_dtype: Any) -> Any:
        builder, context = self.builder, self.context
        data, rank, sizes, _, _, dtype, flags = cgutils.unpack_tuple(builder, fields)
        is_same = self._call(_INT, "PyObject_RichCompareBool", dtype, wanted_dtype, _INT(_PY_EQ))
        self._fail_if(builder.icmp_signed("<", is_same, _INT(0)))
        self._require(cgutils.is_not_null(builder, is_same))
        self._require(builder.icmp_signed("==", rank, _INT(kind.ndim)))
        wanted_flags = _INT(_C_ORDERED_ALIGNED_WRITEABLE)
        self._require(builder.icmp_signed("==", builder.and_(flags, wanted_flags), wanted_flags))

        shape = [builder.load(builder.gep(sizes, [_WORD(axis)])) for axis in range(kind.ndim)]
        strides = [_WORD(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
        for size in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        array = context.make_array(kind)(context, builder)
        data = builder.bitcast(data, array.data.type)
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    def _box(self, kind: Any, value: Any) -> Any:
        builder = self.builder

        def cast(to: Any) -> Any:
            return self.context.cast(builder, value, kind, to)

        if kind == types.none:
            none = self._item(Item.NONE)
            self._call(ir.VoidType(), "Py_IncRef", none)
            return none
        if isinstance(kind, types.Boolean):
            return self._call(_POINTER, "PyBool_FromLong", builder.zext(value, _WORD))
        if kind == types.uint64:
            return self._call(_POINTER, "PyLong_FromUnsignedLongLong", value)
        if isinstance(kind, types.Integer):
            return self._call(_POINTER, "PyLong_FromLongLong", cast(types.int64))
        if isinstance(kind, types.Float):
            return self._call(_POINTER, "PyFloat_FromDouble", cast(types.float64))
        if isinstance(kind, types.Complex):
            return self._call(
                _POINTER, "PyComplex_FromDoubles", *cgutils.unpack_tuple(builder, cast(types.complex128))
            )
        if not isinstance(kind, types.BaseAnonymousTuple):
            raise TypeError(
                f"{self.symbol} returns {kind}, but a kernel returns numbers or plain tuples of them"
            )
        boxed = self._call(_POINTER, "PyTuple_New", _WORD(len(kind)))
        self._fail_if(cgutils.is_null(builder, boxed))
        for place, item_kind in enumerate(kind):
            item = self._box(item_kind, builder.extract_value(value, place))
            self._fail_if(cgutils.is_null(builder, item))
            self._call(_INT, "PyTuple_SetItem", boxed, _WORD(place), item)
        return boxed
