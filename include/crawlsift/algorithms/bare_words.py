"""Text as our own models read it, in training and in scoring: passages of bare words.

Case, punctuation, lines and length tell where a text comes from more surely than how good it is,
and a model that could see them would learn nothing else.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.characters import DIGIT, LETTER, UNSPACED, decode, kind_of, lower
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel

VERSION = 1
"""Raise it with any change here: a model understands only the text that it was trained on."""
PASSAGE_WORDS = 100
"""In a script without spaces, each character is a word."""

# Tokenisers' placeholders, our own masks, and Wikipedia's notes to the reader.
_MARKS = r"<unk>|\[(?:[A-Z_]{2,20}|\d{1,3}|edit|citation needed)\]"
_HAN = range(0x3400, 0xA000)
_FULL_WIDTH = range(0xFF01, 0xFF5F)
_FOLDED = 0x10000
_SPACE, _ZERO = b" 0"


def passages(texts: pa.StringArray, most: int) -> Iterator[list[str]]:
    """Up to `most` passages of each text, spread over it. Only a short text gives a short one."""
    data, bounds = Texts.of(pc.replace_substring_regex(texts, _MARKS, " "))
    for row in range(len(texts)):
        words, starts = _words(data[bounds[row] : bounds[row + 1]], _folds())
        total = len(starts) - 1
        size, count = min(total, PASSAGE_WORDS), min(-(-total // PASSAGE_WORDS), most)
        # Not from the very ends, or a short text's would stop at a sentence's end more often.
        firsts = [(total - size) * (2 * place + 1) // (2 * count) for place in range(count)]
        yield [
            str(words.data[starts[first] : starts[first + size] - 1], "utf-8") for first in firsts
        ]


@cache
def _folds() -> NDArray[np.uint32]:
    """Traditional characters to Simplified, and full-width forms to ASCII."""
    from opencc import OpenCC

    folds = np.arange(_FOLDED, dtype=np.uint32)
    folds[_HAN] = [*map(ord, OpenCC("t2s").convert(" ".join(map(chr, _HAN))).split())]
    folds[ord("著")] = ord("着")  # Taiwan writes the first for both.
    folds[_FULL_WIDTH] -= _FULL_WIDTH.start - ord("!")
    return folds


@kernel
def _words(text: Bytes, folds: NDArray[np.uint32]) -> tuple[Bytes, Numbers]:
    """Each word in lower case and each number as 0, with a space after it; and their bounds."""
    words = np.empty(2 * len(text) + 1, np.uint8)
    starts = np.zeros(len(text) + 1, np.int64)
    at = size = count = previous = 0
    while at < len(text) or previous:
        point, at = decode(text, at) if at < len(text) else (_SPACE, at)
        point = lower(int(np.int64(folds[point])) if point < _FOLDED else point)
        kind = kind_of(point) & (LETTER | DIGIT | UNSPACED)
        if previous and (kind != previous or kind & UNSPACED):
            words[size] = _SPACE
            size, count = size + 1, count + 1
            starts[count] = size
        if kind & LETTER:
            size = _encode(point, words, size)
        elif kind and kind != previous:
            size = _encode(_ZERO, words, size)
        previous = kind
    return words, starts[: count + 1]


@inline
def _encode(point: int, data: Bytes, at: int) -> int:
    """Write a code point as UTF-8, and return where it ends."""
    if point < 0x80:
        data[at] = point
        return at + 1
    size = 2 if point < 0x800 else 3 if point < 0x10000 else 4
    for tail in range(at + size - 1, at, -1):
        data[tail] = 0x80 | point & 0x3F
        point >>= 6
    data[at] = 0xF00 >> size & 0xFF | point
    return at + size
