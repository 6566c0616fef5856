"""The one operation that a network spends its time in, with the same result on every CPU.

BLAS picks its order of summation by processor. Here each output is summed in input order, and
the speed comes from keeping all outputs in vector registers, which Numba does not do by itself.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WIDTH = 32
"""The outputs of every layer."""

_OUTPUTS = ir.VectorType(ir.FloatType(), WIDTH)


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    outputs, inputs, weights = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments[:3], strict=False)
    )
    first_row = arguments[3]
    target = builder.bitcast(outputs.data, _OUTPUTS.as_pointer())
    rows = builder.gep(builder.bitcast(weights.data, _OUTPUTS.as_pointer()), [first_row])
    total = cgutils.alloca_once_value(builder, builder.load(target, align=4))
    with cgutils.for_range(builder, inputs.nitems) as loop:
        value = builder.load(builder.gep(inputs.data, [loop.index]))
        values = builder.insert_element(_OUTPUTS(None), value, ir.IntType(32)(0))
        values = builder.shuffle_vector(values, values, ir.VectorType(ir.IntType(32), WIDTH)(None))
        row = builder.load(builder.gep(rows, [loop.index]), align=4)
        builder.store(builder.fadd(builder.load(total), builder.fmul(values, row)), total)
    builder.store(builder.load(total), target, align=4)
    return builder.add(first_row, inputs.nitems)


def _typed(_: Any, outputs: Any, inputs: Any, weights: Any, first_row: Any) -> Any:
    if all(kind.dtype == types.float32 and kind.is_c_contig for kind in (outputs, inputs, weights)):
        return types.intp(outputs, inputs, weights, types.intp), _generate
    return None


add_product: Callable[[Any, Any, Any, int], int] = intrinsic(_typed)
"""`outputs += inputs @ weights[first_row:][:len(inputs)]`. Returns the first row not used."""
