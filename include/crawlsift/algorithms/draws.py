"""Random numbers that are a function of a seed and a counter, so that any one can be had alone."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from crawlsift.algorithms.arrays import Hashes
from crawlsift.algorithms.compiled import inline
from crawlsift.algorithms.shingles import STIR

_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def seeds_of(keys: Iterable[str], seed: int) -> Hashes:
    """A key names one use of a document: its id, say, and which copy or epoch this is."""
    return np.array([xxh3_64_intdigest(f"{seed} {key}".encode()) for key in keys], np.uint64)


@inline
def bits(seed: np.uint64, counter: int) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood, 2014)."""
    value = seed + np.uint64(counter + 1) * STIR
    value = (value ^ value >> np.uint64(30)) * _FIRST
    value = (value ^ value >> np.uint64(27)) * _SECOND
    return value ^ value >> np.uint64(31)


@inline
def happens(chance: float, seed: np.uint64, counter: int) -> bool:
    return bool(np.float64(bits(seed, counter) >> np.uint64(11)) < chance * 2.0**53)
