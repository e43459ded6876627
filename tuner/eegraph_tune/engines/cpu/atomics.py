"""Updates of one element of an array, for use in kernels. Each returns the element's old value.

The last argument, `shared`, says whether other threads are at work. If so the update is atomic
and sequentially consistent; if not it is a plain load and store, which is several times cheaper.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

THREADS_FOR_ATOMIC_SUMS = 5
"""An atomic add of reals takes about four plain ones, so fewer threads are slower than one."""

_Emit = Callable[..., ir.Value]
"""Takes a builder, the element's address and the operands; returns the old value."""


def _update(array: Any, operands: int, atomic: _Emit, plain: _Emit) -> tuple[Any, Any]:
    """An intrinsic's signature and code. Numba casts the operands to the element's type."""

    def emit(context: Any, builder: ir.IRBuilder, _: Any, arguments: list[ir.Value]) -> ir.Value:
        elements, index, *values, shared = arguments
        address = builder.gep(context.make_array(array)(context, builder, elements).data, [index])
        old = cgutils.alloca_once(builder, values[0].type)
        with builder.if_else(shared) as (together, alone):
            with together:
                builder.store(atomic(builder, address, *values), old)
            with alone:
                current = builder.load(address)
                builder.store(plain(builder, current, *values), address)
                builder.store(current, old)
        return builder.load(old)

    return array.dtype(array, types.intp, *[array.dtype] * operands, types.boolean), emit


def _bits(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    """The hardware compares and swaps integers only."""
    return builder.bitcast(value, ir.IntType(64)) if value.type == ir.DoubleType() else value


def _on_bits(operation: _Emit) -> _Emit:
    def emit(builder: ir.IRBuilder, address: ir.Value, *values: ir.Value) -> ir.Value:
        words = [_bits(builder, value) for value in values]
        old = operation(builder, builder.bitcast(address, words[0].type.as_pointer()), *words)
        return builder.bitcast(old, values[0].type)

    return emit


@intrinsic
def fetch_add(_: Any, array: Any, index: Any, amount: Any, shared: Any) -> tuple[Any, Any]:
    """Add to the element."""
    operation = "fadd" if isinstance(array.dtype, types.Float) else "add"
    return _update(
        array,
        1,
        lambda builder, address, term: builder.atomic_rmw(operation, address, term, "seq_cst"),
        lambda builder, old, term: getattr(builder, operation)(old, term),
    )


@intrinsic
def exchange(_: Any, array: Any, index: Any, value: Any, shared: Any) -> tuple[Any, Any]:
    """Replace the element."""

    def swap(builder: ir.IRBuilder, address: ir.Value, new: ir.Value) -> ir.Value:
        return builder.atomic_rmw("xchg", address, new, "seq_cst")

    return _update(array, 1, _on_bits(swap), lambda builder, old, new: new)


@intrinsic
def compare_exchange(
    _: Any, array: Any, index: Any, expected: Any, value: Any, shared: Any
) -> tuple[Any, Any]:
    """Replace the element if it still holds `expected`, which this thread has just read there."""

    def swap(builder: ir.IRBuilder, address: ir.Value, old: ir.Value, new: ir.Value) -> ir.Value:
        return builder.extract_value(builder.cmpxchg(address, old, new, "seq_cst"), 0)

    return _update(array, 2, _on_bits(swap), lambda builder, old, expected, new: new)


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
