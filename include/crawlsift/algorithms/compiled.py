"""Numba kernels, and the view of an Arrow string column that they read."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, ParamSpec, Self, TypeVar, cast

import numba
import numpy as np
import pyarrow as pa
from filelock import FileLock
from numpy.typing import NDArray

P = ParamSpec("P")
R = TypeVar("R")

Bytes = NDArray[np.uint8]


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, once per machine: a second worker waits, then loads the result."""
    dispatcher = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    path = Path(dispatcher.stats.cache_path, f"{function.__name__}.lock")
    compile_unlocked = dispatcher.compile

    def compile_alone(signature: object) -> object:
        # Made anew each time, since a lock cannot be used after a fork.
        with FileLock(path):
            return compile_unlocked(signature)

    dispatcher.compile = compile_alone
    return cast(Callable[P, R], dispatcher)


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """A small helper that only kernels call, and that allocates nothing.

    Without reference counting, passing it an array costs no more than passing a pointer.
    """
    compile_helper = numba.njit(
        forceinline=True, error_model="numpy", no_cpython_wrapper=True, _nrt=False
    )
    return cast(Callable[P, R], compile_helper(function))


class Texts(NamedTuple):
    """A string column without a copy: text `i` is the UTF-8 in `data[bounds[i]:bounds[i + 1]]`."""

    data: Bytes
    bounds: NDArray[np.int32]

    @classmethod
    def of(cls, column: pa.StringArray) -> Self:
        """A null is an empty text, whatever bytes lie under it."""
        column = column.cast(pa.string()).fill_null("")
        _, bounds, data = column.buffers()
        # Always read-only, since Numba would compile a kernel again for a writable array.
        return cls(
            np.frombuffer(memoryview(data).toreadonly(), np.uint8),
            np.frombuffer(
                memoryview(bounds).toreadonly(), np.int32, len(column) + 1, 4 * column.offset
            ),
        )

    def to_arrow(self) -> pa.StringArray:
        return pa.StringArray.from_buffers(
            len(self.bounds) - 1, pa.py_buffer(self.bounds), pa.py_buffer(self.data)
        )
