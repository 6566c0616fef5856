"""Two pipelines around rensa, each from JSON Lines to the surviving lines, in memory.

Both sketch every 5-word shingle with 128 permutations. rensa's quicker rho sketch is not used,
since it samples a text's tokens and so does not estimate Jaccard similarity.
"""

from itertools import compress, islice

import msgspec
import numpy as np
from rensa import RMinHash, RMinHashDeduplicator

from planting import WIDTH, windows

PERMUTATIONS, BANDS, THRESHOLD = 128, 16, 0.8
_BATCH_ROWS = 200
_BUFFER_BYTES = 1 << 20
_POWERS = np.cumprod(np.full(PERMUTATIONS // BANDS, 0x9E3779B97F4A7C15, np.uint64))


class Row(msgspec.Struct):
    text: str


_decode = msgspec.json.Decoder(Row).decode


def _words(line):
    return _decode(line).text.lower().split()


def _shingles(line):
    return list(map(" ".join, windows(_words(line))))


def _copy_survivors(rows, output, survives):
    with rows.open("rb", _BUFFER_BYTES) as lines, output.open("wb", _BUFFER_BYTES) as file:
        file.writelines(compress(lines, survives))
    return np.flatnonzero(survives)


def with_deduplicator(rows, output):
    """As rensa's manual has it: shingles as strings, and its own verified index."""
    index = RMinHashDeduplicator(THRESHOLD, PERMUTATIONS, use_lsh=True, num_bands=BANDS)
    with rows.open("rb", _BUFFER_BYTES) as lines:
        survives = index.add_pairs((str(at), _shingles(line)) for at, line in enumerate(lines))
    return _copy_survivors(rows, output, survives)


def _shingle_hashes(line):
    words = _words(line)
    hashes = np.fromiter(map(hash, words), np.int64, len(words)).view(np.uint64)
    return np.convolve(hashes, _POWERS[:WIDTH], "valid")


def _signatures(lines):
    hashes = list(map(_shingle_hashes, lines))
    offsets = np.cumsum([0, *map(len, hashes)], dtype=np.uint64)
    matrix = RMinHash.digest_matrix_from_flat_token_hashes(
        np.concatenate(hashes), offsets, PERMUTATIONS, 1
    )
    return np.array(matrix.to_rows(), np.uint32)


def with_matrices(rows, output):
    """Tuned: NumPy hashes the shingles for rensa's flat batch call, and does the banding.

    rensa's own call for a matrix flags every copy, unverified, and so cannot choose a survivor.
    Python salts its hashes, so borderline pairs can go another way in another run.
    """
    with rows.open("rb", _BUFFER_BYTES) as lines:
        batches = iter(lambda: list(islice(lines, _BATCH_ROWS)), [])
        signatures = np.concatenate(list(map(_signatures, batches)))
    survives = np.ones(len(signatures), bool)
    for band in np.split(signatures, BANDS, axis=1):
        keys = band @ _POWERS
        _, firsts, buckets = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero(survives & (firsts[buckets] != np.arange(len(keys))))
        agreement = (signatures[later] == signatures[firsts[buckets[later]]]).mean(axis=1)
        survives[later] = agreement < THRESHOLD
    return _copy_survivors(rows, output, survives.tolist())
