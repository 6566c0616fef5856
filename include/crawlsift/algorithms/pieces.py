"""Cutting a long text into pieces of about one size, where a reader would pause."""

import re
from collections.abc import Iterator
from math import ceil

_CLOSERS = "\"')\\]”’」』）"
_PAUSES = [
    re.compile(pattern)
    for pattern in (
        r"\n[^\S\n]*\n",
        r"\n",
        rf"[.!?…।؟][{_CLOSERS}]*\s|[。！？]+[{_CLOSERS}]*",
        r"[,;:]\s|[，；：、]",
        r"\s",
        r"(?s:.)",
    )
]
"""From the best place to cut to the worst."""
_LEAST_SHARE = 0.05


def pieces_of(text: str, most_bytes: int) -> Iterator[str]:
    """Only white space is lost. Sizes are in UTF-8, which follows tokens better than characters."""
    data, start = text.strip().encode(), 0
    while (left := len(data) - start) > most_bytes:
        window = data[start : start + most_bytes].decode(errors="ignore")
        least = _LEAST_SHARE * most_bytes
        # In characters, taking those of the window to be of one size.
        first, even, last = (
            size * len(window) / most_bytes
            for size in (least, left / ceil(left / most_bytes), left - least)
        )
        for pause in _PAUSES:
            if ends := [
                end for found in pause.finditer(window) if first <= (end := found.end()) <= last
            ]:
                break
        piece = window[: _nearest(ends, even)]
        start += len(piece.encode())
        if not piece.isspace():
            yield piece.strip("\n").rstrip()
    yield data[start:].decode().strip("\n")


def _nearest(places: list[int], wanted: float) -> int:
    return min(places, key=lambda place: abs(place - wanted))
