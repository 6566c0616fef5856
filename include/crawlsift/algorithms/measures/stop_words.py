"""Looking for the commonest words of a language, which keyword lists and gibberish lack."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.characters import LETTER, decode, kind_of
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel
from crawlsift.algorithms.measures.cleaning import has_at
from crawlsift.algorithms.measures.lines import last_character

_FIRST_HANGUL, _LAST_HANGUL = 0xAC00, 0xD7A3


def count_stop_words(
    texts: pa.StringArray, lists: Sequence[Sequence[str]], chosen: NDArray[np.intp], enough: int
) -> Numbers:
    """How many words of `lists[chosen[i]]` text `i` has, counting no further than `enough`."""
    words = pa.array([word for words in lists for word in words], pa.string())
    bounds = np.cumsum([0, *map(len, lists)])
    return _count(Texts.of(texts), Texts.of(words), bounds[chosen], bounds[chosen + 1], enough)


@inline
def _runs_on(point: int) -> bool:
    """Korean's stop words are endings, so like Chinese ones they may touch other letters."""
    return kind_of(point) == LETTER and not _FIRST_HANGUL <= point <= _LAST_HANGUL


@inline
def _has_word(data: Bytes, start: int, stop: int, word: Bytes) -> bool:
    is_bounded = _runs_on(decode(word, 0)[0])
    for at in range(start, stop):
        if data[np.uint64(at)] == word[0] and has_at(data, at, stop, word):
            before = last_character(data, start, at)
            after = decode(data, at + len(word))[0] if at + len(word) < stop else 0
            if not (is_bounded and (_runs_on(before) or _runs_on(after))):
                return True
    return False


@kernel
def _count(texts: Texts, words: Texts, firsts: Numbers, lasts: Numbers, enough: int) -> Numbers:
    counts = np.zeros(len(firsts), np.int64)
    for row in range(len(counts)):
        for index in range(firsts[row], lasts[row]):
            if counts[row] < enough:
                word = words.data[words.bounds[index] : words.bounds[index + 1]]
                start, stop = texts.bounds[row], texts.bounds[row + 1]
                counts[row] += _has_word(texts.data, start, stop, word)
    return counts
