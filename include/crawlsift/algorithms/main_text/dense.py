"""Arithmetic on whole rows in vector registers, with the same result on every CPU.

BLAS picks its order of summation by processor, and Numba does not vectorise loops this short.
Here every output is summed in a fixed order. Rows are contiguous float32, and bounds are unchecked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WIDTH = 32
"""The outputs of every layer."""
EMBEDDING = 16


def _row(context: Any, builder: Any, kind: Any, array: Any, width: int) -> Any:
    start = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(start, ir.VectorType(ir.FloatType(), width).as_pointer())


def _times(builder: Any, row: Any, factor: Any) -> Any:
    first = builder.insert_element(row.type(None), factor, ir.IntType(32)(0))
    everywhere = ir.VectorType(ir.IntType(32), row.type.count)(None)
    return builder.fmul(row, builder.shuffle_vector(first, first, everywhere))


def _greater(builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", one, other), one, other)


def _update(combine: Callable[..., Any], width: int = WIDTH) -> Callable[..., None]:
    """A function of `(target, source, factor)` that combines `source * factor` into `target`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        target, source = (
            _row(context, builder, signature.args[n], values[n], width) for n in (0, 1)
        )
        scaled = _times(builder, builder.load(source, align=4), values[2])
        builder.store(combine(builder, builder.load(target, align=4), scaled), target, align=4)

    def typed(_: Any, target: Any, source: Any, factor: Any) -> Any:
        return types.void(target, source, types.float32), generate

    function: Callable[..., None] = intrinsic(typed)
    return function


assign = _update(lambda _, old, new: new)
add = _update(lambda builder, old, new: builder.fadd(old, new))
add_embedding = _update(lambda builder, old, new: builder.fadd(old, new), EMBEDDING)
add_positive = _update(
    lambda builder, old, new: builder.fadd(old, _greater(builder, new, new.type(None)))
)
raise_to = _update(_greater)


def _generate_product(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    target, rows = (_row(context, builder, signature.args[n], values[n], WIDTH) for n in (0, 2))
    inputs, first_row = (
        context.make_array(signature.args[1])(context, builder, values[1]),
        values[3],
    )
    # Even and odd inputs have a total each, so that an addition need not wait for the last.
    starts = builder.load(target, align=4), target.type.pointee(None)
    totals = [cgutils.alloca_once_value(builder, start) for start in starts]
    index = inputs.nitems.type
    with cgutils.for_range_slice(builder, index(0), inputs.nitems, index(2)) as (even, _):
        for at, total in zip((even, builder.add(even, index(1))), totals, strict=True):
            row = builder.load(builder.gep(rows, [builder.add(first_row, at)]), align=4)
            product = _times(builder, row, builder.load(builder.gep(inputs.data, [at])))
            builder.store(builder.fadd(builder.load(total), product), total)
    builder.store(builder.fadd(*map(builder.load, totals)), target, align=4)
    return builder.add(first_row, inputs.nitems)


def _typed_product(_: Any, outputs: Any, inputs: Any, weights: Any, first_row: Any) -> Any:
    return types.intp(outputs, inputs, weights, types.intp), _generate_product


add_product: Callable[[Any, Any, Any, int], int] = intrinsic(_typed_product)
"""`outputs += inputs @ weights[first_row:][:len(inputs)]`, for an even number of inputs.

Returns the first row not used."""
