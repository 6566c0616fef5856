"""Texts as hashed tokens, and runs of them, blind to case, spacing and punctuation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.characters import DIGIT, LETTER, UNSPACED, decode, kind_of, lower
from crawlsift.algorithms.compiled import Bytes, inline, kernel

Words64 = NDArray[np.uint64]

# The odd number nearest 2^64 over the golden ratio: multiplying by it stirs every bit upwards.
STIR = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)
_BASE = np.uint64(0xD6E8FEB86659FD93)

WORDS = UNSPACED
"""A token is a run of letters and digits, or one letter of a script without spaces."""
CHARACTERS = LETTER | DIGIT
"""Every letter and digit is a token."""


class Tokens(NamedTuple):
    hashes: Words64
    starts: NDArray[np.uint32]
    stops: NDArray[np.uint32]


@kernel
def tokenize(text: Bytes, alone: int) -> Tokens:
    """`alone` is WORDS or CHARACTERS: the kinds of character that are tokens by themselves."""
    room = len(text) + 1
    hashes = np.empty(room, np.uint64)
    starts, stops = np.empty(room, np.uint32), np.empty(room, np.uint32)
    count = _fill(text, alone, hashes, starts, stops)
    return Tokens(hashes[:count], starts[:count], stops[:count])


@inline
def _fill(
    text: Bytes, alone: int, hashes: Words64, starts: NDArray[np.uint32], stops: NDArray[np.uint32]
) -> int:
    count = at = start = 0
    word = np.uint64(0)
    while at < len(text):
        point, after = decode(text, at)
        kind = kind_of(point)
        in_word = kind & (LETTER | DIGIT) != 0 and not kind & alone
        # Word ends are unpredictable, so this writes always and only sometimes moves on.
        slot = np.uint64(count)
        hashes[slot], starts[slot], stops[slot] = word ^ word >> HALF, start, at
        count += (word != 0) & (not in_word)
        word = (word ^ np.uint64(lower(point))) * STIR if in_word else np.uint64(0)
        start = start if in_word else after
        if kind & alone:
            slot = np.uint64(count)
            hashes[slot], starts[slot], stops[slot] = np.uint64(lower(point)) * STIR, at, after
            count += 1
        at = after
    hashes[count], starts[count], stops[count] = word ^ word >> HALF, start, at
    return count + int(word != 0)


@inline
def extend(run: np.uint64, token: np.uint64) -> np.uint64:
    """The hash of a run of tokens and one more. That of the empty run is 0."""
    return ((run ^ run >> HALF) + token) * _BASE


@kernel
def runs_of(tokens: Words64, width: int) -> Words64:
    """A hash for every run of `width` tokens."""
    runs = np.zeros(max(len(tokens) - width + 1, 0), np.uint64)
    for place in range(width):
        shifted = tokens[place:]
        for at in range(len(runs)):
            runs[at] = extend(runs[at], shifted[at])
    return runs


@kernel
def shingle_hashes(text: Bytes, width: int) -> Words64:
    return runs_of(tokenize(text, np.int64(WORDS)).hashes, width)
