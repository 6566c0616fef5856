"""The rows that dedup's stages send one another.

Of two duplicates, one in an earlier release has precedence. Otherwise it is the one of lower
`rank`, a hash of its text, and between exact copies the one of lower `tiebreak`, a hash of its id.
So nothing depends on the order of the input.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.steps.minhash import MinHash

DIGESTS = pa.schema(
    [
        ("key", pa.uint64()),
        ("is_new", pa.bool_()),
        ("rank", pa.uint64()),
        ("tiebreak", pa.uint32()),
        ("document", pa.int64()),
    ]
)
"""One row for each document. `key` and `rank` are the halves of its text's 128-bit hash.

Sorted by all its columns, a bucket is in order of precedence.
"""

PAIRS = pa.schema(
    [
        ("rank", pa.uint64()),
        ("exact", pa.bool_()),
        ("distance", pa.float64()),
        ("original_rank", pa.uint64()),
        ("document", pa.int64()),
        ("original", pa.int64()),
    ]
)
"""A document and a verified duplicate that has precedence. The columns are the sort order."""

REMOVALS = pa.schema(
    [
        ("document", pa.int64()),
        ("survivor", pa.int64()),
        ("exact", pa.bool_()),
        ("similarity", pa.float64()),
    ]
)

VERDICTS = pa.schema(
    [
        ("document", pa.int64()),
        ("reason", pa.string()),
        ("value", pa.float64()),
        ("duplicate_of", pa.string()),
    ]
)

POSITION_BITS = 30
"""A position is a document's number, shifted by this, plus a byte of its text."""

CUTS = pa.schema([("start", pa.int64()), ("stop", pa.int64())])
PASSAGES = pa.schema([("key", pa.uint64()), ("rank", pa.uint64()), *CUTS])
PASSAGE_KEYS = pa.field("passages", pa.list_(pa.uint64()))
"""A further column of a stream's index: the passages that a document had before any cut."""


def fingerprints_schema(minhash: MinHash | None) -> pa.Schema:
    """All that dedup needs of a document. A release keeps its own as its index."""
    fields = [("id", pa.string()), *(DIGESTS.field(name) for name in ("key", "rank", "tiebreak"))]
    if minhash:
        sketch = bands_schema(minhash).field("sketch")
        fields += [("is_signed", pa.bool_()), sketch, ("bands", pa.binary(8 * minhash.band_count))]
    return pa.schema(fields)


def bands_schema(minhash: MinHash) -> pa.Schema:
    """One row for each band of each document. `key` is its bucket."""
    return DIGESTS.append(pa.field("sketch", pa.binary(minhash.permutations // 2)))


def hashes_of(fingerprints: pa.RecordBatch) -> Iterator[tuple[Hashes, Numbers]]:
    """Each kind that a document may share with another, and the row of each hash."""
    rows = np.arange(len(fingerprints))
    yield fingerprints["key"].to_numpy(), rows
    if "bands" in fingerprints.schema.names:
        signed = rows[np.array(fingerprints["is_signed"], bool)]
        buckets = as_matrix(fingerprints["bands"])[signed]
        yield buckets.ravel(), np.repeat(signed, buckets.shape[1])
    if PASSAGE_KEYS.name in fingerprints.schema.names:
        passages = fingerprints[PASSAGE_KEYS.name]
        yield passages.flatten().to_numpy(), np.repeat(rows, passages.value_lengths())


def as_column(matrix: Hashes) -> pa.FixedSizeBinaryArray:
    kind = pa.binary(8 * matrix.shape[1])
    return pa.Array.from_buffers(kind, len(matrix), [None, pa.py_buffer(matrix.ravel())])


def as_matrix(column: pa.FixedSizeBinaryArray) -> Hashes:
    words = np.frombuffer(memoryview(column.buffers()[1]).toreadonly(), np.uint64)
    return words.reshape(-1, column.type.byte_width // 8)[column.offset :][: len(column)]
