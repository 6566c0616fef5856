"""Delete and swap words at random, leaving lines, punctuation and masks where they are."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes
from crawlsift.algorithms.characters import UNSPACED, are_among, decode, kind_of
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel
from crawlsift.algorithms.draws import happens
from crawlsift.algorithms.shingles import CHARACTERS

Words = NDArray[np.int32]
"""A row for each word, with these columns."""
_START, _STOP, _LINE, _ALONE = range(4)

_NEWLINE, _BLANK, _UNDERSCORE, _OPENING, _CLOSING, _A, _Z = b"\n _[]AZ"
# Between two letters or digits, these are part of a word: don't, well-known, 3.14.
_JOINERS = tuple(map(ord, "'’-.,_"))
_MARKS = are_among(r"\pM", 0x3100)


def edit_words(
    texts: pa.StringArray, seeds: Hashes, deletion: float, swap: float
) -> pa.StringArray:
    return Texts(*_edit_all(*Texts.of(texts), seeds, float(deletion), float(swap))).to_arrow()


@kernel
def _edit_all(
    data: Bytes, bounds: NDArray[np.int32], seeds: Hashes, deletion: float, swap: float
) -> tuple[Bytes, NDArray[np.int32]]:
    edited, ends = np.empty(bounds[-1] - bounds[0], np.uint8), np.zeros(len(bounds), np.int32)
    for row in range(len(bounds) - 1):
        text = data[bounds[row] : bounds[row + 1]]
        words = np.empty((len(text), 4), np.int32)
        words = words[: _find_words(text, words)]
        size = _edit(text, words, seeds[row], deletion, swap, edited[ends[row] :])
        ends[row + 1] = ends[row] + size
    return edited[: ends[-1]], ends


@inline
def _find_words(text: Bytes, words: Words) -> int:
    count = line = at = 0
    while at < len(text):
        start = at
        point, at = decode(text, at)
        kind = kind_of(point)
        line += point == _NEWLINE
        if point == _OPENING:
            at = _after_mask(text, at)
        elif kind & CHARACTERS:
            at = _after_marks(text, at) if kind & UNSPACED else _after_word(text, at)
            words[count, _START], words[count, _STOP] = start, at
            words[count, _LINE], words[count, _ALONE] = line, kind & UNSPACED
            count += 1
    return count


@inline
def _after_mask(text: Bytes, start: int) -> int:
    at = start
    while at < len(text) and (_A <= text[at] <= _Z or text[at] == _UNDERSCORE):
        at += 1
    return at if at < len(text) and text[at] == _CLOSING else start


@inline
def _after_marks(text: Bytes, at: int) -> int:
    """A Thai vowel or tone mark stays on its letter."""
    while at < len(text):
        point, following = decode(text, at)
        if point >= len(_MARKS) or not _MARKS[point]:
            break
        at = following
    return at


@inline
def _after_word(text: Bytes, at: int) -> int:
    while at < len(text):
        point, following = decode(text, at)
        kind = kind_of(point)
        if not kind & CHARACTERS and following < len(text) and point in _JOINERS:
            point, following = decode(text, following)
            kind = kind_of(point)
        if not kind & CHARACTERS or kind & UNSPACED:
            break
        at = following
    return at


@inline
def _edit(
    text: Bytes, words: Words, seed: np.uint64, deletion: float, swap: float, edited: Bytes
) -> int:
    size = at = line_start = 0
    last_kept = swapped = -1
    for place in range(len(words)):
        start, stop = words[place, _START], words[place, _STOP]
        size, at = _copy(text, at, start, edited, size), stop
        line_goes_on = place + 1 < len(words) and words[place + 1, _LINE] == words[place, _LINE]
        line_begun = last_kept >= 0 and words[last_kept, _LINE] == words[place, _LINE]
        if not line_begun:
            line_start = size

        word = place
        if swapped == place:
            word = place - 1
        # A word among Han would need spaces in the place of a character, so like swaps with like.
        elif line_goes_on and words[place + 1, _ALONE] == words[place, _ALONE]:  # noqa: SIM102
            if happens(swap, seed, 2 * place):
                word = swapped = place + 1

        # Without the 和 of `A和B`, two words would become one.
        parts_words = (
            line_begun
            and line_goes_on
            and words[place + 1, _START] == stop
            and not (words[last_kept, _ALONE] or words[place + 1, _ALONE])
        )
        may_go = (line_begun or line_goes_on) and not parts_words
        if not (may_go and happens(deletion, seed, 2 * place + 1)):
            size = _copy(text, words[word, _START], words[word, _STOP], edited, size)
            last_kept = place
        elif words[place, _ALONE] and line_goes_on and words[place + 1, _START] == stop:
            continue
        elif size > line_start and edited[size - 1] == _BLANK:
            size -= 1
        elif size == line_start and at < len(text) and text[at] == _BLANK:
            at += 1
    return _copy(text, at, len(text), edited, size)


@inline
def _copy(text: Bytes, start: int, stop: int, edited: Bytes, size: int) -> int:
    for at in range(start, stop):
        edited[size] = text[at]
        size += 1
    return size
