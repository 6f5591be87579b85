"""Subkernels whose LLVM code is written out here, rather than compiled from their Python."""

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


INTRINSICS = {vectors.widest_gap: _widest_gap}
