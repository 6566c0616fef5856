"""Locality-sensitive hashing: which documents to compare, and comparing them.

Every row of a band index carries a sketch of its document's whole signature, four bits for each
permutation (Li and König, "b-Bit Minwise Hashing"). So a candidate is verified where it is found,
without fetching anything else.
"""

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.compiled import inline, kernel
from crawlsift.algorithms.minhash import Words32
from crawlsift.algorithms.shingles import HALF, STIR

NIBBLES_PER_WORD = 16
_CHANCE_AGREEMENT = 1 / 16
_RECALL_AT_THRESHOLD = 0.9

# A document is compared with this many of its bucket's first leaders and as many of its latest,
# and reports this many of them, so that a bucket of millions costs no more per member.
_WINDOW = 16
_PAIRS_PER_ROW = 2


def bands_for(threshold: float, permutations: int) -> int:
    """The fewest bands that make candidates of nine in ten pairs right at the threshold.

    Erring towards more candidates costs only time, since each is verified.
    """
    for rows in range(permutations, 1, -1):
        bands = permutations // rows
        if 1 - (1 - threshold**rows) ** bands >= _RECALL_AT_THRESHOLD:
            return bands
    return permutations


@kernel
def band_keys(signatures: Words32, bands: int) -> Hashes:
    """For each signature, one key per band. Equal keys are a bucket."""
    rows = signatures.shape[1] // bands
    keys = np.empty((len(signatures), bands), np.uint64)
    for document in range(len(signatures)):
        for band in range(bands):
            key = np.uint64(band + 1) * STIR
            for value in signatures[document, band * rows : (band + 1) * rows]:
                key = (key ^ key >> HALF ^ np.uint64(value)) * STIR
            keys[document, band] = key
    return keys


def sketches(signatures: Words32) -> Hashes:
    # A minimum's high bits are mostly zero and its low bits are poorly mixed, so stir it first.
    nibbles = (signatures * np.uint32(STIR >> HALF) >> 28).astype(np.uint8)
    return (nibbles[:, 0::2] << 4 | nibbles[:, 1::2]).view(np.uint64)


@kernel
def similar_pairs(
    keys: Hashes,
    ranks: Hashes,
    is_new: NDArray[np.bool_],
    sketches: Hashes,
    order: Numbers,
    threshold: float,
) -> tuple[Numbers, Numbers, NDArray[np.float64]]:
    """Rows that share a bucket and reach the threshold: later row, earlier row, similarity.

    `order` lists the rows by key, and within a bucket by precedence. Rows are compared only with
    their bucket's leaders, those that matched no earlier one, which are the likeliest to survive.
    Rows of one rank are exact copies, which are found elsewhere.
    """
    later = np.empty(_PAIRS_PER_ROW * len(order), np.int64)
    earlier, similarities = np.empty_like(later), np.empty(len(later))
    leaders = np.empty(len(order), np.int64)
    size = pairs = 0
    for at, row in enumerate(order):
        if at and keys[row] != keys[order[at - 1]]:
            size = 0
        elif at and ranks[row] == ranks[order[at - 1]]:
            continue
        before = pairs
        for step in range(min(size, 2 * _WINDOW) if is_new[row] else 0):
            other = leaders[step if step < _WINDOW else size - 1 - (step - _WINDOW)]
            similarity = _similarity(sketches[row], sketches[other])
            if (
                similarity >= threshold
                and ranks[row] != ranks[other]
                and pairs - before < _PAIRS_PER_ROW
            ):
                later[pairs], earlier[pairs], similarities[pairs] = row, other, similarity
                pairs += 1
        if pairs == before:
            leaders[size] = row
            size += 1
    return later[:pairs], earlier[:pairs], similarities[:pairs]


@inline
def _similarity(one: Hashes, other: Hashes) -> float:
    """The Jaccard similarity that two sketches estimate."""
    low_bits, bytes_ones = np.uint64(0x1111111111111111), np.uint64(0x0101010101010101)
    differing = np.uint64(0)
    for at in range(len(one)):
        bits = one[at] ^ other[at]
        bits |= bits >> np.uint64(2)
        bits = (bits | bits >> np.uint64(1)) & low_bits
        per_byte = (bits + (bits >> np.uint64(4))) & bytes_ones * np.uint64(0xF)
        differing += per_byte * bytes_ones >> np.uint64(56)
    return 1 - float(differing) / (len(one) * NIBBLES_PER_WORD * (1 - _CHANCE_AGREEMENT))
