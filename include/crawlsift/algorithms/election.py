"""Which of the documents in verified pairs survive.

Documents are taken in order of precedence, and one is removed only in favour of an earlier one
that has survived. Unlike connected components, this never joins the ends of a chain of edits.
"""

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import Bytes, inline, kernel

NO_PAIR = -1


def nobody_removed(documents: int) -> Bytes:
    """The whole state of an election: one bit for each document."""
    return np.zeros(documents // 8 + 1, np.uint8)


@kernel
def elect(
    documents: Numbers,
    originals: Numbers,
    exact: NDArray[np.bool_],
    removed: Bytes,
) -> Numbers:
    """For each pair that removes its document, the pair whose original survives in its place.

    Pairs come in their documents' order of precedence, a text's near pairs before the exact pairs
    of its copies. A copy of a removed text goes the way that text went.
    """
    deciders = np.full(len(documents), NO_PAIR)
    latest = NO_PAIR
    for pair in range(len(documents)):
        document, original = documents[pair], originals[pair]
        if _is_set(removed, document):
            continue
        if not _is_set(removed, original):
            deciders[pair] = pair
            latest = latest if exact[pair] else pair
        elif exact[pair]:
            deciders[pair] = latest
        else:
            continue
        removed[document >> 3] |= 1 << (document & 7)
    return deciders


@inline
def _is_set(bits: Bytes, index: int) -> bool:
    return bool(bits[index >> 3] >> (index & 7) & 1)
