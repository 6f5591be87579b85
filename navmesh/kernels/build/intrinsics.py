"""Subkernels whose LLVM code is written out here, rather than compiled from their Python."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from navmesh.kernels import vectors


@intrinsic
def _widest_gap(typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(16), vectors.LANES)

        def load(array: Any, index: Any) -> Any:
            data = context.make_array(table)(context, builder, array).data
            return builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [index]), align=2)

        a, b = load(*arguments[:2]), load(*arguments[2:])
        gaps = builder.select(builder.icmp_signed(">", a, b), builder.sub(a, b), builder.sub(b, a))
        largest = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(lanes.element, [lanes]),
            f"llvm.vector.reduce.umax.v{lanes.count}i16",
        )
        return builder.zext(builder.call(largest, [gaps]), ir.IntType(64))

    return types.int64(table, types.int64, other_table, types.int64), generate


@intrinsic
def _first_at_least(
    typing_context: Any, table: Any, row: Any, lane: Any, a: Any, b: Any, c: Any, d: Any
) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        short, word = ir.IntType(16), ir.IntType(64)
        lanes = ir.VectorType(short, vectors.LANES)
        data = builder.bitcast(
            context.make_array(table)(context, builder, arguments[0]).data, lanes.as_pointer()
        )
        first, blank = builder.mul(arguments[1], word(4)), ir.Constant(lanes, None)
        tests = []
        for side, least in enumerate(arguments[3:]):
            single = builder.insert_element(blank, builder.trunc(least, short), word(0))
            spread = builder.shuffle_vector(single, blank, ir.VectorType(ir.IntType(32), vectors.LANES)(None))
            values = builder.load(builder.gep(data, [builder.add(first, word(side))]), align=2)
            tests.append(builder.icmp_signed(">=", values, spread))
        bits = builder.zext(builder.bitcast(reduce(builder.and_, tests), ir.IntType(vectors.LANES)), word)
        bits = builder.and_(builder.or_(bits, word(1 << vectors.LANES)), builder.shl(word(-1), arguments[2]))
        return builder.cttz(bits, ir.IntType(1)(1))

    return types.int64(table, *[types.int64] * 6), generate


INTRINSICS = {vectors.widest_gap: _widest_gap, vectors.first_at_least: _first_at_least}
