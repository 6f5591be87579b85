"""Named arrays and numbers that reach a kernel as one pointer.

A named tuple of twenty arrays costs 6 µs a call from Python, and is copied and reference-counted at each
call between kernels. A bundle keeps the address and length of each array in a small table instead, and
kernels read `bundle.name` through it.

    class Heap(Bundle):
        keys: Floats = column(np.float64)
        corners: Floats = column(np.float64, 3, 2)  # shape (n, 3, 2)
        size: int = scalar(int)

Kernels may write array elements and scalars. Only Python may replace an array, and not while a kernel
runs on that bundle. A kernel must not return a bundle's array, as it holds no reference to it.
"""

import math
from typing import Any, ClassVar

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    unbox,
)

_WORD = ir.IntType(64)
_SCALAR_TYPES = {int: types.int64, float: types.float64, bool: types.boolean, complex: types.complex128}


def column(dtype: Any, *row_shape: int) -> Any:
    """Declare a C-ordered array with any number of rows, each of `row_shape`. It starts empty."""
    return _Column(np.dtype(dtype), row_shape)


def scalar(kind: type[int] | type[float] | type[bool] | type[complex]) -> Any:
    """Declare a number. It starts at zero."""
    return _Scalar(kind)


def part(kind: type["Bundle"]) -> Any:
    """Declare a bundle inside this one. It starts as a new one, and may be shared with others."""
    return _Part(kind)


class Bundle:
    """Base class of a set of `column`, `scalar` and `part` fields. Keyword arguments set them."""

    _fields: ClassVar[dict[str, Any]]
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._fields = {
            name: field for name, field in vars(cls).items() if isinstance(field, _Column | _Scalar | _Part)
        }
        for place, (name, field) in enumerate(cls._fields.items()):
            field.name, field.slot = name, 2 * place
            if isinstance(field, _Scalar):
                setattr(cls, name, field.accessor())
        layout = tuple(
            (name, field.slot, field.numba_type, field.row_shape) for name, field in cls._fields.items()
        )
        cls._numba_type_ = _BundleType(f"{cls.__module__}.{cls.__name__}", layout)

    def __init__(self, **values: Any) -> None:
        self._table = np.zeros(2 * len(self._fields), np.int64)
        self._words = self._table.data
        self._reals = self._table.view(np.float64).data
        self._address = self._table.ctypes.data
        for name, field in self._fields.items():
            if name in values:
                setattr(self, name, values.pop(name))
            elif isinstance(field, _Column):
                self.__dict__[name], self._words[field.slot] = field.empty, field.empty_address
            elif isinstance(field, _Part):
                setattr(self, name, field.kind())
        if values:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(values))!r}")

    def resize(self, rows: int, *names: str, fill: Any = 0) -> None:
        """Give the named columns `rows` rows, keeping their content. New rows hold `fill`."""
        for name in names:
            old = getattr(self, name)
            new = np.zeros((rows, *old.shape[1:]), old.dtype)
            new[: len(old)] = old[:rows]
            if fill != 0:
                new[len(old) :] = fill
            setattr(self, name, new)

    def renew(self, rows: int, *names: str) -> None:
        """Give the named columns `rows` rows of zeros. Pages that are never touched cost nothing."""
        self.resize(0, *names)
        self.resize(rows, *names)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Bundle.__init__(self, **state)


class _Column:
    """Has no __get__, so Python reads the array straight from the instance."""

    name: str
    slot: int

    def __init__(self, dtype: np.dtype[Any], row_shape: tuple[int, ...]) -> None:
        self.dtype, self.row_shape = dtype, row_shape
        self.numba_type = types.Array(numba.from_dtype(dtype), 1 + len(row_shape), "C")
        self.empty = np.zeros((0, *row_shape), dtype)  # shared, as it has nothing to write to
        self.empty_address = self.empty.ctypes.data

    def __set__(self, bundle: Bundle, value: Any) -> None:
        array = np.ascontiguousarray(value, self.dtype)
        if not (array.flags.writeable and array.flags.aligned):
            array = array.copy()
        if array.shape[1:] != self.row_shape:
            raise TypeError(f"{self.name} needs rows of shape {self.row_shape}, not {array.shape[1:]}")
        if numba.config.DISABLE_JIT and self.dtype.names:
            array = array.view(np.recarray)  # kernels read fields as attributes
        bundle.__dict__[self.name] = array
        bundle._words[self.slot] = array.ctypes.data
        bundle._words[self.slot + 1] = len(array)


class _Part:
    name: str
    slot: int
    row_shape = None

    def __init__(self, kind: type[Bundle]) -> None:
        self.kind, self.numba_type = kind, kind._numba_type_

    def __set__(self, bundle: Bundle, value: Bundle) -> None:
        if type(value) is not self.kind:
            raise TypeError(f"{self.name} must be a {self.kind.__name__}, not a {type(value).__name__}")
        bundle.__dict__[self.name] = value
        bundle._words[self.slot] = value._address


class _Scalar:
    name: str
    slot: int
    row_shape = None

    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.numba_type = _SCALAR_TYPES[kind]

    def accessor(self) -> property:
        """What stands for it on the class. It is on every query's path, so each kind has its own."""
        slot, kind = self.slot, self.kind

        def write_word(bundle: Bundle, value: Any) -> None:
            bundle._words[slot] = int(value)

        def write_real(bundle: Bundle, value: Any) -> None:
            bundle._reals[slot] = value

        def write_pair(bundle: Bundle, value: Any) -> None:
            bundle._reals[slot], bundle._reals[slot + 1] = value.real, value.imag

        if kind is complex:
            return property(lambda bundle: complex(bundle._reals[slot], bundle._reals[slot + 1]), write_pair)
        if kind is float:
            return property(lambda bundle: bundle._reals[slot], write_real)
        if kind is bool:
            return property(lambda bundle: bundle._words[slot] != 0, write_word)
        return property(lambda bundle: bundle._words[slot], write_word)


class _BundleType(types.Type):
    def __init__(self, name: str, layout: tuple[Any, ...]) -> None:
        self.layout = layout
        self.fields = {name: details for name, *details in layout}
        super().__init__(name)

    @property
    def key(self) -> Any:
        return self.name, self.layout

    @property
    def mangling_args(self) -> Any:
        return self.name, ()


@register_model(_BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle_type: _BundleType) -> None:
        super().__init__(manager, bundle_type, _WORD.as_pointer())


@infer_getattr
class _BundleAttributes(AttributeTemplate):
    key = _BundleType

    def generic_resolve(self, bundle_type: _BundleType, name: str) -> Any:
        return bundle_type.fields[name][1] if name in bundle_type.fields else None


@unbox(_BundleType)
def _unbox(bundle_type: _BundleType, bundle: Any, unboxer: Any) -> Any:
    address = unboxer.pyapi.object_getattr_string(bundle, "_address")
    table = unboxer.builder.bitcast(unboxer.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    unboxer.pyapi.decref(address)
    return NativeValue(table)


def _slot_pointer(builder: Any, table: Any, slot: int, stored: Any) -> Any:
    return builder.bitcast(builder.gep(table, [_WORD(slot)]), stored.as_pointer())


def _load_fixed(builder: Any, pointer: Any) -> Any:
    """Load a value that cannot change during the call, so that LLVM may hoist it out of loops."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(_BundleType)
def _read_field(context: Any, builder: Any, bundle_type: _BundleType, table: Any, name: str) -> Any:
    slot, field_type, row_shape = bundle_type.fields[name]
    if isinstance(field_type, _BundleType):
        return _load_fixed(builder, _slot_pointer(builder, table, slot, _WORD.as_pointer()))
    if row_shape is None:
        stored = types.int64 if field_type == types.boolean else field_type
        value = builder.load(_slot_pointer(builder, table, slot, context.get_value_type(stored)))
        return context.cast(builder, value, stored, field_type)
    item = context.get_data_type(field_type.dtype)
    item_size = context.get_abi_sizeof(item)
    rows = _load_fixed(builder, _slot_pointer(builder, table, slot + 1, _WORD))
    strides = [item_size * math.prod(row_shape[axis:]) for axis in range(field_type.ndim)]
    parts = {
        "nitems": builder.mul(rows, _WORD(math.prod(row_shape))),
        "itemsize": _WORD(item_size),
        "data": _load_fixed(builder, _slot_pointer(builder, table, slot, item.as_pointer())),
        "shape": cgutils.pack_array(builder, [rows, *map(_WORD, row_shape)]),
        "strides": ir.Constant.literal_array([_WORD(stride) for stride in strides]),
    }
    model = context.data_model_manager[field_type]
    array = context.get_constant_null(field_type)
    for part, value in parts.items():
        array = model.set(builder, array, value, part)
    return array


@lower_setattr_generic(_BundleType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    slot, field_type, row_shape = signature.args[0].fields[name]
    if row_shape is not None or isinstance(field_type, _BundleType):
        raise TypeError(f"a kernel cannot replace {name}")
    stored = types.int64 if field_type == types.boolean else field_type
    value = context.cast(builder, arguments[1], signature.args[1], stored)
    builder.store(value, _slot_pointer(builder, arguments[0], slot, context.get_value_type(stored)))
