"""A vector instruction that LLVM does not find by itself."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from navmesh.support.arrays import Ints

LANES = 16


def _plain_widest_gap(table: Ints, row: int, other_table: Ints, other_row: int) -> int:
    return int(abs(table[row] - other_table[other_row]).max())


def _vector_widest_gap(typing_context: Any, table: Any, row: Any, other_table: Any, other_row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(ir.IntType(16), LANES)

        def load(array: Any, index: Any) -> Any:
            data = context.make_array(table)(context, builder, array).data
            return builder.load(builder.gep(builder.bitcast(data, lanes.as_pointer()), [index]), align=2)

        a, b = load(*arguments[:2]), load(*arguments[2:])
        gaps = builder.select(builder.icmp_signed(">", a, b), builder.sub(a, b), builder.sub(b, a))
        largest = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes.element, [lanes]), f"llvm.vector.reduce.umax.v{LANES}i16"
        )
        return builder.zext(builder.call(largest, [gaps]), ir.IntType(64))

    return types.int64(table, types.int64, other_table, types.int64), generate


# The largest difference between two rows of C-ordered (n, LANES) int16 tables, which hold nothing negative.
widest_gap = _plain_widest_gap if numba.config.DISABLE_JIT else intrinsic(_vector_widest_gap)
