"""The stretches of a text that are worth looking for in other texts.

Each is a row of three numbers: the hash of its tokens, and the bytes at which it starts and stops.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.characters import FIRST_CJK, SPACE, decode, kind_of
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel
from crawlsift.algorithms.measures import marks as mark
from crawlsift.algorithms.measures.cleaning import has_code_or_cells
from crawlsift.algorithms.measures.lines import is_stop
from crawlsift.algorithms.shingles import (
    CHARACTERS,
    WORDS,
    Tokens,
    extend,
    runs_of,
    tokenize,
)

OFF = 1 << 40
"""A length that nothing reaches."""

# With fewer, a full stop more likely follows an initial or a list's number.
_SENTENCE_TOKENS = 3
_CODE_OPENERS = tuple(map(ord, " \t#*/%>"))
_CLOSERS = tuple(map(ord, "\"')]”’»）」』】》"))


class Lengths(NamedTuple):
    """What counts as a passage."""

    sentences: int
    line_bytes: int
    tokens: int


@kernel
def find_passages(texts: Texts, lengths: Lengths, marks: mark.Marks) -> tuple[Hashes, Numbers]:
    """The passages of all the texts, and how many each text has."""
    found = np.empty((len(texts.data) // 32 + 16, 3), np.uint64)
    counts = np.zeros(len(texts.bounds) - 1, np.int64)
    tally = np.zeros(mark.KINDS, np.int64)
    size = 0
    for row in range(len(counts)):
        text = texts.data[texts.bounds[row] : texts.bounds[row + 1]]
        tokens = tokenize(text, int(np.int64(WORDS)))
        # No token ends more than one passage of each of the three kinds.
        if size + 3 * len(tokens.hashes) > len(found):
            more = np.empty((len(found) + 3 * len(tokens.hashes), 3), np.uint64)
            found = np.concatenate((found, more))
        runs = runs_of(tokens.hashes, lengths.tokens) if lengths.tokens < OFF else found[0, :0]
        openings = np.empty((len(tokens.hashes) // _SENTENCE_TOKENS + 1, 2), np.int64)
        counts[row] = _scan(text, tokens, runs, lengths, marks, tally, openings, found[size:])
        size += counts[row]
    return found[:size], counts


@inline
def _scan(
    text: Bytes,
    tokens: Tokens,
    runs: Hashes,
    lengths: Lengths,
    marks: mark.Marks,
    tally: Numbers,
    openings: Numbers,
    found: Hashes,
) -> int:
    """`openings` is room for each sentence's first token and first byte."""
    hashes, stops = tokens
    size = at = token = sentences = prose_from = 0
    is_fenced = False
    while at < len(text):
        end = mark.count_marks(marks, text, at, len(text), tally)
        first = token
        while token < len(stops) and stops[token] <= end:
            token += 1
        is_fence = end - at >= 3 and text[at] == text[at + 1] == text[at + 2] == ord("`")
        is_fenced ^= is_fence
        is_spared = is_fenced or has_code_or_cells(tally, end - at)
        if end > at and (is_spared or is_fence or text[at] in _CODE_OPENERS):
            # No passage reaches into, or across, code and tables.
            sentences, prose_from, at = 0, token, end + 1
            continue

        if end - at >= lengths.line_bytes and token - first >= _SENTENCE_TOKENS:
            size = _add(found, size, _hash(hashes, first, token), at, end)
        opening, start = first, at
        for last in range(first, token):
            stop, is_final = _after_token(text, int(np.int64(stops[last])), end)
            if is_final and last + 1 - opening >= _SENTENCE_TOKENS:
                openings[sentences, 0], openings[sentences, 1] = opening, start
                sentences, opening, start = sentences + 1, last + 1, stop
                if sentences >= lengths.sentences:
                    earliest = openings[sentences - lengths.sentences]
                    size = _add(found, size, _hash(hashes, earliest[0], opening), earliest[1], stop)
            if last + 1 - prose_from >= lengths.tokens:
                run = last + 1 - lengths.tokens
                size = _add(found, size, runs[run], _before_token(text, stops, run), stop)
        at = end + 1
    return size


@inline
def _after_token(text: Bytes, at: int, end: int) -> tuple[int, bool]:
    """Where the punctuation after a token stops, and whether it ends a sentence."""
    is_final = is_wide = False
    while at < end and text[np.uint64(at)] != ord(" "):
        point, after = decode(text, at)
        kind = kind_of(point)
        if kind & SPACE:
            break
        # Chinese leaves no space before its next sentence; in `3.14` and `a.com` none ends.
        if kind & CHARACTERS or (is_wide and not (is_stop(point) or point in _CLOSERS)):
            return at, is_wide
        is_final |= is_stop(point)
        is_wide |= is_stop(point) and point >= FIRST_CJK
        at = after
    return at, is_final


@inline
def _before_token(text: Bytes, stops: NDArray[np.uint32], token: int) -> int:
    """Where the previous token's punctuation stops, or else where this token's line starts."""
    start = _after_token(text, int(np.int64(stops[token - 1])), len(text))[0] if token else 0
    for at in range(start, stops[token]):
        if text[at] == ord("\n"):
            start = at + 1
    return start


@inline
def _hash(hashes: Hashes, first: int, stop: int) -> np.uint64:
    run = np.uint64(0)
    for token in range(first, stop):
        run = extend(run, hashes[np.uint64(token)])
    return run


@inline
def _add(found: Hashes, size: int, key: np.uint64, start: int, stop: int) -> int:
    found[size, 0], found[size, 1], found[size, 2] = key, start, stop
    return size + 1
