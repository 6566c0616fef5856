"""The rows that dedup's stages send one another, and how they are partitioned.

Of two duplicates, the one of lower `rank`, a hash of its text, has precedence; between exact
copies it is the one of lower `tiebreak`, a hash of its id. Neither depends on the input's order.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.bands import NIBBLES_PER_WORD
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Run
from crawlsift.stages.segments import count_documents
from crawlsift.steps.minhash import MinHash

_PARTITION_BYTES = 256 << 20

_IDENTITY = [("rank", pa.uint64()), ("tiebreak", pa.uint32()), ("document", pa.uint32())]
INDEX_ORDER = ("key", "rank", "tiebreak", "document")

DIGESTS = pa.schema([("key", pa.uint64()), *_IDENTITY])
"""One row for each document. `key` and `rank` are the halves of its text's 128-bit hash."""

PAIRS = pa.schema(
    [
        ("rank", pa.uint64()),
        ("exact", pa.bool_()),
        ("distance", pa.float64()),
        ("original_rank", pa.uint64()),
        ("document", pa.uint32()),
        ("original", pa.uint32()),
    ]
)
"""A document and a verified duplicate of it that has precedence, in the order of election."""

REMOVALS = pa.schema(
    [
        ("document", pa.uint32()),
        ("survivor", pa.uint32()),
        ("exact", pa.bool_()),
        ("similarity", pa.float64()),
    ]
)

VERDICTS = pa.schema(
    [
        ("document", pa.uint32()),
        ("duplicate_of", pa.string()),
        ("exact", pa.bool_()),
        ("similarity", pa.float64()),
    ]
)


def bands_schema(minhash: MinHash) -> pa.Schema:
    """One row for each band of each document. `key` is its bucket."""
    words = minhash.permutations // NIBBLES_PER_WORD
    return DIGESTS.append(pa.field("sketch", pa.list_(pa.uint64(), words)))


def count_partitions(run: Run) -> int:
    """Enough that each holds a bounded share of the index; none if the recipe has no dedup."""
    if not run.recipe.dedup:
        return 0
    identity_bytes = 24
    document_bytes = identity_bytes
    if minhash := run.recipe.dedup.minhash:
        document_bytes += minhash.band_count * (identity_bytes + minhash.permutations // 2)
    # A pair costs more than a digest, and in the worst case every document is in one.
    document_bytes = max(document_bytes, 256)
    return 1 + count_documents(run.manifest(Filter.name)) * document_bytes // _PARTITION_BYTES


def sort_order(rows: pa.RecordBatch, columns: Sequence[str]) -> NDArray[np.int64]:
    order = pc.sort_indices(rows, [(column, "ascending") for column in columns])
    return np.array(order, np.int64)


def starts_of_runs(
    rows: pa.RecordBatch, columns: Sequence[str], order: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """Whether each row, taken in this order, differs in the columns from the one before it."""
    starts: NDArray[np.bool_] = np.arange(len(order)) == 0
    for column in columns:
        values = rows[column].to_numpy()[order]
        starts[1:] |= values[1:] != values[:-1]
    return starts


def hash_starts(partitions: int) -> list[int]:
    """Where each partition of the range of 64-bit hashes starts."""
    return [(partition << 64) // partitions for partition in range(partitions)]


def split(
    rows: pa.RecordBatch, columns: Sequence[str], starts: list[int]
) -> Iterator[NDArray[np.int64]]:
    """The places of each partition's rows, sorted by the columns; the first one partitions."""
    order = sort_order(rows, columns)
    values = rows[columns[0]].to_numpy()[order]
    return iter(np.split(order, np.searchsorted(values, np.array(starts[1:], values.dtype))))


def partitioned(
    rows: pa.RecordBatch, columns: Sequence[str], starts: list[int]
) -> Iterator[pa.RecordBatch]:
    return map(rows.take, split(rows, columns, starts))
