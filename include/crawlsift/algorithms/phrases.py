"""Finding any of very many runs of tokens in texts, in one pass."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel
from crawlsift.algorithms.lookup import Lookup
from crawlsift.algorithms.shingles import WORDS, extend, tokenize

_BEGINS, _ENDS = 1, 2
_SLOT_SHIFT = np.uint64(36)
_FEWEST_SLOT_BITS, _MOST_SLOT_BITS = 17, 28


class Spans(NamedTuple):
    """The phrases of one list: each is `tokens[starts[i]:ends[i]]`."""

    tokens: Hashes
    starts: Numbers
    ends: Numbers

    @classmethod
    def whole(cls, phrases: Sequence[str]) -> Self:
        tokens = [tokens_of(phrase) for phrase in ("", *phrases)]
        bounds = np.cumsum([len(each) for each in tokens])
        return cls(np.concatenate(tokens), bounds[:-1], bounds[1:])


class Matches(NamedTuple):
    """One entry for each match. Matches do not overlap, and the longest at a place wins."""

    rows: Numbers
    owners: Numbers
    """The first list that holds the phrase."""
    lengths: Numbers
    """In tokens."""


class Phrases(NamedTuple):
    hashes: Hashes
    owners: NDArray[np.int32]
    hints: Bytes
    """By hash, whether a run of tokens may begin a phrase, or be one. Most runs stop here."""
    longest: Numbers

    @classmethod
    def of(cls, lists: Sequence[Spans]) -> Self:
        lengths = np.concatenate([spans.ends - spans.starts for spans in lists])
        bits = int(2 * lengths.sum()).bit_length()
        hints = np.zeros(1 << min(max(bits, _FEWEST_SLOT_BITS), _MOST_SLOT_BITS), np.uint8)
        lookup = Lookup.of([_hash_spans(*spans, hints) for spans in lists])
        phrases = cls(*lookup, hints, np.array([lengths.max(initial=0)]))
        for array in phrases:
            array.flags.writeable = False  # As when mapped from a file, to compile only once.
        return phrases

    def find(self, texts: Texts) -> tuple[Matches, Numbers]:
        """The matches, and how many tokens each text has."""
        found, sizes = _find(texts, *self)
        return Matches(*found.reshape(-1, 3).T), sizes


def tokens_of(text: str) -> Hashes:
    return tokenize(np.frombuffer(text.encode(errors="replace"), np.uint8), WORDS).hashes


@kernel
def _hash_spans(tokens: Hashes, starts: Numbers, ends: Numbers, hints: Bytes) -> Hashes:
    hashes = np.empty(len(starts), np.uint64)
    for span in range(len(starts)):
        run = np.uint64(0)
        for at in range(starts[span], ends[span]):
            run = extend(run, tokens[at])
            hints[_slot(run, hints)] |= _BEGINS
        hints[_slot(run, hints)] |= _ENDS
        hashes[span] = run
    return hashes


@kernel
def _find(
    texts: Texts, hashes: Hashes, owners: NDArray[np.int32], hints: Bytes, longest: Numbers
) -> tuple[Numbers, Numbers]:
    sizes = np.empty(len(texts.bounds) - 1, np.int64)
    found: list[int] = []
    for row in range(len(sizes)):
        text = texts.data[texts.bounds[row] : texts.bounds[row + 1]]
        tokens = tokenize(text, int(np.int64(WORDS))).hashes
        sizes[row] = len(tokens)
        start = 0
        while start < len(tokens):
            run, length, owner = np.uint64(0), 0, 0
            for at in range(start, min(start + longest[0], len(tokens))):
                run = extend(run, tokens[np.uint64(at)])
                hint = hints[_slot(run, hints)]
                if not hint:
                    break
                if hint & _ENDS and hashes[_place(hashes, run)] == run:
                    length, owner = at + 1 - start, owners[_place(hashes, run)]
            if length:
                found.append(row)
                found.append(owner)
                found.append(length)
            start += max(length, 1)
    return np.array(found), sizes


@inline
def _slot(run: np.uint64, hints: Bytes) -> np.uint64:
    return run >> _SLOT_SHIFT & np.uint64(len(hints) - 1)


@inline
def _place(hashes: Hashes, wanted: np.uint64) -> int:
    """Where a hash is, if anywhere. Numba's own binary search takes seconds to compile."""
    low, size = 0, len(hashes)
    while size > 1:
        half = size >> 1
        low += half * int(hashes[low + half] <= wanted)
        size -= half
    return low
