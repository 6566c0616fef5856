"""MinHash signatures of texts, equal to datasketch's for the same shingle hashes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.characters import DIGIT, LETTER, UNSPACED, decode, kind_of, lower
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel

Words32 = NDArray[np.uint32]
Words64 = NDArray[np.uint64]

# The odd number nearest 2^64 over the golden ratio: multiplying by it stirs every bit upwards.
STIR = np.uint64(0x9E3779B97F4A7C15)
_SHINGLE_BASE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)
_LARGEST = np.uint32(0xFFFFFFFF)


@cache
def permutations(count: int) -> Words32:
    """Multipliers and increments, as two rows."""
    from datasketch import MinHash  # Brings SciPy along, which only this needs.

    return np.array(MinHash(num_perm=count, seed=1, scheme="affine32").permutations)


@kernel
def signatures(
    texts: Texts, width: int, permutations: Words32
) -> tuple[Words32, NDArray[np.bool_]]:
    """Each text's signature, and whether it has one: a text shorter than a shingle has none."""
    count = len(texts.bounds) - 1
    result = np.empty((count, permutations.shape[1]), np.uint32)
    signed = np.empty(count, np.bool_)
    for row in range(count):
        hashes = shingle_hashes(texts.data[texts.bounds[row] : texts.bounds[row + 1]], width)
        signed[row] = len(hashes) > 0
        _minima(hashes, permutations, result[row])
    return result, signed


@kernel
def shingle_hashes(text: Bytes, width: int) -> Words32:
    """A hash for every run of `width` tokens."""
    tokens = np.empty(len(text) // 2 + 2, np.uint64)
    count = max(_hash_tokens(text, tokens) - width + 1, 0)
    shingles = np.zeros(count, np.uint64)
    for place in range(width):
        shifted = tokens[place:]
        for at in range(count):
            shingles[at] = (shingles[at] + shifted[at]) * _SHINGLE_BASE
    hashes = np.empty(count, np.uint32)
    for at in range(count):
        hashes[at] = shingles[at] >> _HALF
    return hashes


@inline
def _hash_tokens(text: Bytes, tokens: Words64) -> int:
    """A token is a lower-cased run of letters and digits, or one letter of an unspaced script."""
    count = at = 0
    word = np.uint64(0)
    while at < len(text):
        point, at = decode(text, at)
        kind = kind_of(point)
        in_word = kind & (LETTER | DIGIT) != 0 and not kind & UNSPACED
        # Word ends are unpredictable, so this writes always and only sometimes moves on.
        tokens[np.uint64(count)] = word ^ word >> _HALF
        count += (word != 0) & (not in_word)
        word = (word ^ np.uint64(lower(point))) * STIR if in_word else np.uint64(0)
        if kind & UNSPACED:
            tokens[np.uint64(count)] = np.uint64(point) * STIR
            count += 1
    tokens[np.uint64(count)] = word ^ word >> _HALF
    return count + int(word != 0)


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
