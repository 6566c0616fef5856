"""Which lines of a page are its main text, worked out from a reference text or snippets."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from training.corpus import collapse, tokens_of

Floats = NDArray[np.float64]

_GRAM = 4
_LONG_LINE = 8
_NEIGHBOURS = np.array([1, 1, 2, 3, 5, 8, 0, 8, 5, 3, 2, 1, 1]) / 40


def align(lines: Sequence[str], reference: str) -> Floats:
    """The share of each line's tokens that is in the reference.

    A token of the reference is given to one line only. Long lines choose first, and then those
    among other matches, so that a heading wins over the same words in a menu.
    """
    gold = tokens_of(reference)
    places: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for size in range(1, _GRAM + 1):
        for start in range(len(gold) - size + 1):
            places[tuple(gold[start : start + size])].append(start)

    words = [tokens_of(line) for line in lines]
    grams = [_grams(line) for line in words]
    lengths = np.array([len(line) for line in words])
    known = np.array([np.mean([gram in places for gram in line]) for line in grams])
    evidence = known * np.sqrt(np.minimum(lengths, 50))
    company = np.convolve(evidence, _NEIGHBOURS)[len(_NEIGHBOURS) // 2 :][: len(lines)]
    claim = 100 * (known > 0.8) * (lengths >= _LONG_LINE)

    taken = bytearray(len(gold))
    shares = np.zeros(len(lines))
    for index in np.argsort(-(claim + evidence + company), kind="stable"):
        if known[index]:
            shares[index] = _take(words[index], grams[index], gold, places, taken)
    return shares


def _grams(words: list[str]) -> list[tuple[str, ...]]:
    size = min(len(words), _GRAM)
    return [tuple(words[start : start + size]) for start in range(len(words) - size + 1)]


def _take(
    words: list[str],
    grams: list[tuple[str, ...]],
    gold: list[str],
    places: dict[tuple[str, ...], list[int]],
    taken: bytearray,
) -> float:
    """Claim the longest free runs of the reference that the line has, unless they are few."""

    def run(at: int, start: int) -> int:
        size, most = 0, min(len(words) - at, len(gold) - start)
        while size < most and not taken[start + size] and gold[start + size] == words[at + size]:
            size += 1
        return size

    claimed: list[int] = []
    at = 0
    while at < len(grams):
        runs = ((run(at, start), -start) for start in places.get(grams[at], ()))
        size, start = max(runs, default=(0, 0))
        if size < len(grams[at]):
            at += 1
            continue
        claimed += range(-start, size - start)
        taken[-start : size - start] = b"\1" * size
        at += size
    if len(claimed) >= 0.3 * len(words):
        return len(claimed) / len(words)
    for place in claimed:
        taken[place] = 0
    return 0.0


def find_snippets(lines: Sequence[str], snippets: Sequence[str]) -> list[list[int]]:
    """For each snippet that the page has, the lines where it starts."""
    flat = [collapse(line) + " " for line in lines]
    starts = np.cumsum([0, *map(len, flat)])
    text = "".join(flat)
    found = []
    for snippet in filter(None, map(collapse, snippets)):
        places, at = [], text.find(snippet)
        while at >= 0:
            places.append(int(np.searchsorted(starts, at, "right")) - 1)
            at = text.find(snippet, at + len(snippet))
        if places:
            found.append(sorted(set(places)))
    return found
