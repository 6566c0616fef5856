"""Noise for training text, the same offline in a mix and online in the loader."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.word_edits import edit_words
from crawlsift.settings import Settings, Share

# Where a text may be cut, best first: after a line, a sentence, a word or a Chinese comma.
_CUTS = tuple(map(re.compile, (r"\n+(?=.)", r"(?:[.!?] +|[。！？]+)(?=.)", r"[ ，、；]+(?=.)")))
_LOW = 0xFFFF


class Augment(Settings):
    """What happens to a document depends on its seed alone, never on its batch."""

    delete_words: Share = 0
    """The chance that a word, or a character of Chinese, is deleted. No line is emptied."""
    swap_words: Share = 0
    """The chance that a word trades places with the next one on its line."""
    splice_documents: Share = 0
    """The chance that a document's end is replaced by the end of another."""

    @property
    def enabled(self) -> bool:
        return any(chance for _, chance in self)

    def __call__(self, texts: pa.StringArray, seeds: Hashes, partners: Numbers) -> pa.StringArray:
        """`partners` gives, for each row, the row whose end it takes if it is spliced."""
        if (spliced := self.spliced(seeds, partners)).any():
            before = texts.to_pylist()
            after = before.copy()
            for row in np.flatnonzero(spliced):
                after[row] = _splice(before[row], before[partners[row]], int(seeds[row]))
            texts = pa.array(after, pa.string())
        if self.delete_words or self.swap_words:
            texts = edit_words(texts, seeds, self.delete_words, self.swap_words)
        return texts

    def spliced(self, seeds: Hashes, partners: Numbers) -> NDArray[np.bool_]:
        """The rows that will hold some of their partner's text."""
        chosen: NDArray[np.bool_] = seeds >> 16 < self.splice_documents * 2.0**48
        chosen &= partners != np.arange(len(partners))
        return chosen


def next_alike(kinds: pa.Array) -> Numbers:
    """Partners: each row's is the next of its kind, such as its language, going round."""
    codes = np.array(kinds.dictionary_encode(null_encoding="encode").indices)
    partners = np.arange(len(codes))
    for code in np.unique(codes):
        rows = np.flatnonzero(codes == code)
        partners[rows] = np.roll(rows, -1)
    return partners


def _splice(first: str, second: str, seed: int) -> str:
    share = (seed & _LOW) / (_LOW + 1)
    head = first[: _cut(first, share)] or f"{first}\n"
    return head + second[_cut(second, share) :]


def _cut(text: str, share: float) -> int:
    """0 if there is nowhere to cut."""
    for pattern in _CUTS:
        if places := [match.end() for match in pattern.finditer(text)]:
            return places[int(share * len(places))]
    return 0
