"""How much of a text is in a topic's terms, and in how many different ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.phrases import Phrases, Spans


class Term(NamedTuple):
    spellings: Sequence[str]
    weights: ArrayLike
    """What each of its tokens counts for in each topic. Only a full weight adds to variety."""


class Vocabulary:
    def __init__(self, terms: Sequence[Term]) -> None:
        self._phrases = Phrases.of([Spans.whole(term.spellings) for term in terms])
        self._weights = np.array([term.weights for term in terms], float).T
        # Leaves out repeated terms, and the hash of those without a token.
        findable = np.unique(self._phrases.owners[self._phrases.hashes != 0])
        self.sizes = (self._weights[:, findable] == 1).sum(axis=1)
        """The greatest variety that each topic can reach."""

    def measure(self, texts: Texts) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Density and variety, with a row for each topic and a column for each text."""
        (rows, terms, lengths), sizes = self._phrases.find(texts)
        _, firsts = np.unique(rows * self._weights.shape[1] + terms, return_index=True)
        weights = self._weights[:, terms]
        tokens = [np.bincount(rows, topic * lengths, len(sizes)) for topic in weights]
        variety = [np.bincount(rows[firsts], topic[firsts] == 1, len(sizes)) for topic in weights]
        return np.array(tokens) / np.maximum(sizes, 1), np.array(variety)
