"""Texts as hashed tokens, and runs of them, blind to case, spacing and punctuation."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes
from crawlsift.algorithms.characters import DIGIT, LETTER, UNSPACED, decode, kind_of, lower
from crawlsift.algorithms.compiled import Bytes, inline, kernel

# The odd number nearest 2^64 over the golden ratio: multiplying by it stirs every bit upwards.
STIR = np.uint64(0x9E3779B97F4A7C15)
HALF = np.uint64(32)
_BASE = np.uint64(0xD6E8FEB86659FD93)
_NONE = np.uint64(0)
_ASCII_LETTERS = STIR * np.array(
    [ord(letter.lower()) * letter.isalnum() for letter in map(chr, range(0x80))], np.uint64
)

WORDS = UNSPACED
"""A token is a run of letters and digits, or one letter of a script without spaces."""
CHARACTERS = LETTER | DIGIT
"""Every letter and digit is a token."""


class Tokens(NamedTuple):
    hashes: Hashes
    stops: NDArray[np.uint32]
    """The byte after each token."""


@kernel
def tokenize(text: Bytes, alone: int) -> Tokens:
    """`alone` is WORDS or CHARACTERS: the kinds of character that are tokens by themselves."""
    hashes, stops = np.empty(len(text) + 1, np.uint64), np.empty(len(text) + 1, np.uint32)
    count = _fill(text, alone, hashes, stops)
    return Tokens(hashes[:count], stops[:count])


@inline
def _fill(text: Bytes, alone: int, hashes: Hashes, stops: NDArray[np.uint32]) -> int:
    count = at = 0
    word = _NONE
    while at < len(text):
        # Word ends are unpredictable, so this writes always and only sometimes moves on.
        hashes[np.uint64(count)], stops[np.uint64(count)] = word, at
        byte = text[np.uint64(at)]
        if byte < 0x80 and alone == WORDS:
            at, letter = at + 1, _ASCII_LETTERS[byte]
        else:
            point, at = decode(text, at)
            kind = kind_of(point)
            letter = np.uint64(lower(point)) * STIR if kind & CHARACTERS else _NONE
            if kind & alone:
                count += word != 0
                hashes[np.uint64(count)], stops[np.uint64(count)] = letter, at
                count, word = count + 1, _NONE
                continue
        count += (word != 0) & (letter == 0)
        word = (word << np.uint64(23) | word >> np.uint64(41)) + letter if letter else _NONE
    hashes[count], stops[count] = word, at
    return count + int(word != 0)


@inline
def extend(run: np.uint64, token: np.uint64) -> np.uint64:
    """The hash of a run of tokens and one more. That of the empty run is 0."""
    return ((run ^ run >> HALF) + token) * _BASE


@kernel
def runs_of(tokens: Hashes, width: int) -> Hashes:
    """A hash for every run of `width` tokens."""
    runs = np.zeros(max(len(tokens) - width + 1, 0), np.uint64)
    for place in range(width):
        shifted = tokens[place:]
        for at in range(len(runs)):
            runs[at] = extend(runs[at], shifted[at])
    return runs
