"""Hints that hide the cache misses of visiting a queue's vertices, which come in no order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 8
"""How many items before its turn a vertex's arcs are asked for."""


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> tuple[Any, Any]:
    """Start loading an element. Any index is safe, even one past the array's end."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, arguments: list[ir.Value]) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), emit
