"""From each line's chance of being main text to the text itself."""

import numpy as np

from crawlsift.algorithms.compiled import Bytes, inline, kernel
from crawlsift.algorithms.main_text.features import Floats
from crawlsift.algorithms.main_text.layout import Layout

_NEWLINE, _BLANK = b"\n "
MIN_CHANCE = 0.1
_REFINEMENTS = 5


@inline
def _threshold(chances: Floats, lengths: Floats) -> float:
    """A line raises the expected F1 when its chance is over half of that F1.

    So a page that the model is unsure of keeps more.
    """
    threshold = 0.5
    for _ in range(_REFINEMENTS):
        expected = found = kept = 0.0
        for line in range(len(chances)):
            words = np.float64(lengths[line])
            expected += chances[line] * words
            if chances[line] > threshold:
                found, kept = found + chances[line] * words, kept + words
        threshold = found / (kept + expected + 1e-9)
    return threshold


@inline
def _append(text: Bytes, size: int, line: Bytes) -> int:
    """Preformatted text keeps its indentation, but not the white space at its ends."""
    start, end = 0, len(line)
    while end and line[end - 1] <= _BLANK:
        end -= 1
    for at in range(end):
        if line[at] > _BLANK:
            break
        start = at + 1 if line[at] == _NEWLINE else start
    if not end:
        return size
    for at in range(end - start):
        text[np.uint64(size + at)] = line[np.uint64(start + at)]
    text[size + end - start] = _NEWLINE
    return size + end - start + 1


@kernel
def select(layout: Layout, chances: Floats, lengths: Floats) -> Bytes:
    threshold = _threshold(chances, lengths)
    # A page with nothing but text is there for that text, however odd it looks.
    threshold = min(threshold, MIN_CHANCE) if layout.is_bare else max(threshold, MIN_CHANCE)
    text, size = np.empty(len(layout.text), np.uint8), 0
    for line in range(len(chances)):
        if chances[line] > threshold:
            start, end = layout.lines[line].start, layout.lines[line + 1].start
            size = _append(text, size, layout.text[start:end])
    return text[: max(size - 1, 0)]
