"""numba's types for what kernels take, and the code that reads and writes a bundle's fields."""

import math
from functools import cache
from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from navmesh.kernels.build.fingerprints import describe, digest
from navmesh.kernels.bundle import Rows, layout
from navmesh.support.arrays import ArrayOf

_WORD = ir.IntType(64)
_NUMBERS = {int: types.int64, float: types.float64, bool: types.boolean, complex: types.complex128}


@cache
def numba_type(kind: Any) -> Any:
    """Returns numba's type for a kernel's parameter or a bundle's field."""
    if isinstance(kind, ArrayOf):
        return types.Array(numba.from_dtype(kind.dtype), kind.rank, "C")
    if isinstance(kind, Rows):
        return numba_type(ArrayOf(kind.dtype, 1 + len(kind.row_shape)))
    return _NUMBERS[kind] if kind in _NUMBERS else BundleType(kind)


class BundleType(types.Type):
    """numba's type for a class of bundle. numba compares types by name, so the name has a digest of the layout."""

    def __init__(self, bundle: Any) -> None:
        self.fields = {
            name: (slot, numba_type(kind), kind.row_shape if isinstance(kind, Rows) else None)
            for name, slot, kind in layout(bundle)
        }
        super().__init__(f"{bundle.__name__}.{digest(describe(bundle))}")


@register_model(BundleType)
class _BundleModel(models.PrimitiveModel):
    def __init__(self, manager: Any, bundle_type: BundleType) -> None:
        super().__init__(manager, bundle_type, _WORD.as_pointer())


@infer_getattr
class _BundleAttributes(AttributeTemplate):
    key = BundleType

    def generic_resolve(self, bundle_type: BundleType, name: str) -> Any:
        return bundle_type.fields[name][1] if name in bundle_type.fields else None


def _slot_pointer(builder: Any, table: Any, slot: int, stored: Any) -> Any:
    return builder.bitcast(builder.gep(table, [_WORD(slot)]), stored.as_pointer())


def _load_invariant(builder: Any, pointer: Any) -> Any:
    """Loads a value that cannot change during the call, so that LLVM may hoist it out of loops."""
    value = builder.load(pointer)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


@lower_getattr_generic(BundleType)
def _read_field(context: Any, builder: Any, bundle_type: BundleType, table: Any, name: str) -> Any:
    slot, field_type, row_shape = bundle_type.fields[name]
    if isinstance(field_type, BundleType):
        return _load_invariant(builder, _slot_pointer(builder, table, slot, _WORD.as_pointer()))
    if row_shape is None:
        stored = types.int64 if field_type == types.boolean else field_type
        value = builder.load(_slot_pointer(builder, table, slot, context.get_value_type(stored)))
        return context.cast(builder, value, stored, field_type)
    item = context.get_data_type(field_type.dtype)
    item_size = context.get_abi_sizeof(item)
    rows = _load_invariant(builder, _slot_pointer(builder, table, slot + 1, _WORD))
    strides = [item_size * math.prod(row_shape[axis:]) for axis in range(field_type.ndim)]
    data = _load_invariant(builder, _slot_pointer(builder, table, slot, item.as_pointer()))
    # What the type fixes goes into one constant, which spares an instruction for each part.
    model = context.data_model_manager[field_type]
    fixed = {"itemsize": item_size, "shape": [0, *row_shape], "strides": strides}
    array = model.get_value_type()([fixed.get(part) for part in model._fields])
    array = model.set(builder, array, data, "data")
    array = model.set(builder, array, builder.mul(rows, _WORD(math.prod(row_shape))), "nitems")
    return builder.insert_value(array, rows, [model.get_field_position("shape"), 0])


@lower_setattr_generic(BundleType)
def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    slot, field_type, row_shape = signature.args[0].fields[name]
    if row_shape is not None or isinstance(field_type, BundleType):
        raise TypeError(f"a kernel cannot replace {name}")
    stored = types.int64 if field_type == types.boolean else field_type
    value = context.cast(builder, arguments[1], signature.args[1], stored)
    builder.store(value, _slot_pointer(builder, arguments[0], slot, context.get_value_type(stored)))
