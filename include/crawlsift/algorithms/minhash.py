"""MinHash signatures of texts, equal to datasketch's for the same shingle hashes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.compiled import Texts, inline, kernel
from crawlsift.algorithms.shingles import HALF, runs_of, tokenize

Words32 = NDArray[np.uint32]

_LARGEST = np.uint32(0xFFFFFFFF)


@cache
def permutations(count: int) -> Words32:
    """Multipliers and increments, as two rows."""
    from datasketch import MinHash  # Brings SciPy along, which only this needs.

    return np.array(MinHash(num_perm=count, seed=1, scheme="affine32").permutations)


@kernel
def signatures(
    texts: Texts, unit: int, width: int, permutations: Words32
) -> tuple[Words32, NDArray[np.bool_]]:
    """Each text's signature, and whether it has one: a text shorter than a shingle has none.

    A shingle's hash is the high half of the one that `shingles` gives it.
    """
    count = len(texts.bounds) - 1
    result = np.empty((count, permutations.shape[1]), np.uint32)
    signed = np.empty(count, np.bool_)
    for row in range(count):
        text = texts.data[texts.bounds[row] : texts.bounds[row + 1]]
        shingles = runs_of(tokenize(text, unit).hashes, width)
        hashes = np.empty(len(shingles), np.uint32)
        for at in range(len(shingles)):
            hashes[at] = shingles[at] >> HALF
        signed[row] = len(hashes) > 0
        _minima(hashes, permutations, result[row])
    return result, signed


@inline
def _minima(hashes: Words32, permutations: Words32, signature: Words32) -> None:
    """datasketch's `affine32`: MurmurHash3's finaliser, then `a * h + b` modulo 2^32.

    Numba widens integers to 64 bits; narrowing each result lets LLVM use 32-bit vector lanes.
    """
    for at in range(len(hashes)):
        value = hashes[at]
        value = np.uint32(np.uint32(value ^ value >> np.uint32(16)) * np.uint32(0x85EBCA6B))
        value = np.uint32(np.uint32(value ^ value >> np.uint32(13)) * np.uint32(0xC2B2AE35))
        hashes[at] = value ^ value >> np.uint32(16)
    for index in range(len(signature)):
        multiplier, increment = permutations[0, index], permutations[1, index]
        least = _LARGEST
        for at in range(len(hashes)):
            least = min(least, np.uint32(multiplier * hashes[at] + increment))
        signature[index] = least
