"""Sorting rows and dealing them out, for the stages that shuffle."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers

PARTITION_BYTES = 384 << 20
_PORTION_BYTES = 256 << 20


def partitions_for(size: int) -> int:
    return 1 + size // PARTITION_BYTES


def hash_starts(partitions: int) -> list[int]:
    """Where each partition of the range of 64-bit hashes starts."""
    return [(partition << 64) // partitions for partition in range(partitions)]


def sort_order(rows: pa.RecordBatch, columns: Sequence[str]) -> Numbers:
    """A stable sort. NumPy's is much the faster, and settles all but ties in the first column."""
    order = np.argsort(rows[columns[0]].to_numpy())
    follows = ~starts_of_runs(rows, columns[:1], order)
    is_tied = follows | np.roll(follows, -1)
    tied = np.sort(order[is_tied])
    keys = [(column, "ascending") for column in columns]
    order[is_tied] = tied[pc.sort_indices(rows.select(columns).take(tied), keys).to_numpy()]
    return order


def starts_of_runs(
    rows: pa.RecordBatch, columns: Sequence[str], order: Numbers
) -> NDArray[np.bool_]:
    """Whether each row, taken in this order, differs in the columns from the one before it."""
    starts: NDArray[np.bool_] = np.arange(len(order)) == 0
    for column in columns:
        values = rows[column].to_numpy()[order]
        starts[1:] |= values[1:] != values[:-1]
    return starts


def split(rows: pa.RecordBatch, column: str, starts: Sequence[int]) -> list[Numbers]:
    """The places of each partition's rows, sorted by the column."""
    order = sort_order(rows, [column])
    values = rows[column].to_numpy()[order]
    return np.split(order, np.searchsorted(values, np.array(starts[1:], values.dtype)))


def partitioned(
    rows: pa.RecordBatch, column: str, starts: Sequence[int]
) -> Iterator[pa.RecordBatch]:
    return map(rows.take, split(rows, column, starts))


def in_portions(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The batches joined into as few as memory allows."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        waiting.append(batch)
        size += batch.nbytes
        if size >= _PORTION_BYTES:
            yield _emptied(waiting)
            size = 0
    if waiting:
        yield _emptied(waiting)


def _emptied(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    joined = pa.concat_batches(batches)
    batches.clear()
    # Arrow would keep their memory for itself, while the next step needs as much from Python.
    pa.default_memory_pool().release_unused()
    return joined
