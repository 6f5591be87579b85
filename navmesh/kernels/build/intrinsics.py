"""The LLVM code of the subkernels in `vectors.py`, which the compiler uses in place of their Python."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from navmesh.kernels import vectors

_SHORT, _WORD = ir.IntType(16), ir.IntType(64)
_LANES = ir.VectorType(_SHORT, vectors.LANES)


@intrinsic
def _widest_gap(typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b = (
            builder.load(_row(context, builder, table, *arguments[at : at + 2]), align=2) for at in (0, 2)
        )
        gaps = builder.select(builder.icmp_signed(">", a, b), builder.sub(a, b), builder.sub(b, a))
        return builder.sext(_largest(builder, gaps), _WORD)

    return types.int64(table, types.int64, other_table, types.int64), generate


@intrinsic
def _lower_row(
    typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any, extra: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own, other = (_row(context, builder, table, *arguments[at : at + 2]) for at in (0, 2))
        old = builder.load(own, align=2)
        new = builder.add(builder.load(other, align=2), _broadcast(builder, arguments[4]))
        falls = builder.icmp_unsigned("<", new, old)
        builder.store(builder.select(falls, new, old), own, align=2)
        bits = ir.IntType(vectors.LANES)
        return builder.icmp_unsigned("!=", builder.bitcast(falls, bits), bits(0))

    return types.boolean(table, types.int64, other_table, types.int64, types.int64), generate


@intrinsic
def _widest_lead(typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        leads = builder.sub(
            *(builder.load(_row(context, builder, table, *arguments[at : at + 2]), align=2) for at in (0, 2))
        )
        return builder.sext(_largest(builder, leads), _WORD)

    return types.int64(table, types.int64, other_table, types.int64), generate


@intrinsic
def _raise_row(typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any, less: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        own, other = (_row(context, builder, table, *arguments[at : at + 2]) for at in (0, 2))
        old = builder.load(own, align=2)
        new = builder.sub(builder.load(other, align=2), _broadcast(builder, arguments[4]))
        builder.store(builder.select(builder.icmp_signed(">", new, old), new, old), own, align=2)
        return context.get_dummy_value()

    return types.none(table, types.int64, other_table, types.int64, types.int64), generate


@intrinsic
def _lanes_at_least(typing_context: Any, table: Any, row: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = _row(context, builder, table, arguments[0], builder.mul(arguments[1], _WORD(4)))
        tests = [
            builder.icmp_signed(
                ">=", builder.load(builder.gep(first, [_WORD(side)]), align=2), _broadcast(builder, least)
            )
            for side, least in enumerate(arguments[2:])
        ]
        return builder.zext(builder.bitcast(reduce(builder.and_, tests), ir.IntType(vectors.LANES)), _WORD)

    return types.int64(table, *[types.int64] * 5), generate


@intrinsic
def _lowest_bit(typing_context: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


def _row(context: Any, builder: Any, table_type: Any, table: Any, index: Any) -> Any:
    """Returns a pointer to a row of the table, as a vector."""
    data = context.make_array(table_type)(context, builder, table).data
    return builder.gep(builder.bitcast(data, _LANES.as_pointer()), [index])


def _largest(builder: Any, lanes: Any) -> Any:
    kind, name = ir.FunctionType(_SHORT, [_LANES]), f"llvm.vector.reduce.smax.v{vectors.LANES}i16"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [lanes])


def _broadcast(builder: Any, number: Any) -> Any:
    single = builder.insert_element(_LANES(None), builder.trunc(number, _SHORT), _WORD(0))
    return builder.shuffle_vector(single, _LANES(None), ir.VectorType(ir.IntType(32), vectors.LANES)(None))


INTRINSICS = {
    vectors.widest_gap: _widest_gap,
    vectors.lanes_at_least: _lanes_at_least,
    vectors.lowest_bit: _lowest_bit,
    vectors.lower_row: _lower_row,
    vectors.raise_row: _raise_row,
    vectors.widest_lead: _widest_lead,
}
