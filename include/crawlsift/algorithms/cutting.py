"""Taking stretches out of a text, and closing the gaps."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from crawlsift.algorithms.arrays import Numbers


def union(starts: Numbers, stops: Numbers) -> Numbers:
    """The ranges, joined where they overlap or touch: a sorted row of start and stop for each."""
    starts, stops = np.sort(starts), np.sort(stops)
    gaps = np.flatnonzero(starts[1:] > stops[:-1])
    return np.column_stack([np.r_[starts[:1], starts[gaps + 1]], np.r_[stops[gaps], stops[-1:]]])


def without(text: bytes, cuts: Iterable[Iterable[int]]) -> bytes:
    """What sorted, separate cuts leave. Each gap becomes the widest break that was around it."""
    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    pieces: list[bytes] = []
    gap = b""
    for number, (start, stop) in enumerate(pairwise(edges)):
        piece = text[start:stop]
        if number % 2:
            # Two lines that were apart stay apart.
            gap = _widest(gap, b"\n" if b"\n" in piece else b" " * piece[:1].isspace())
        elif words := piece.strip():
            before = piece[: piece.index(words[:1])]
            breaks, newline, indentation = before.rpartition(b"\n")
            gap = _widest(gap, breaks + newline or indentation)
            pieces += [gap * bool(pieces), indentation * bool(newline or not number), words]
            gap = piece[len(before) + len(words) :]
        else:
            gap = _widest(gap, piece)
    return b"".join(pieces)


def _widest(one: bytes, other: bytes) -> bytes:
    return max(one, other, key=lambda gap: (gap.count(b"\n"), bool(gap)))
