"""One pass over a batch that finds the few windows of text worth a closer look."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Hashes, Numbers
from crawlsift.algorithms.characters import decode
from crawlsift.algorithms.compiled import Bytes, Texts, kernel

_LAST_POINT = 0xFFFF


def _plain_points() -> NDArray[np.uint32]:
    points = np.arange(_LAST_POINT + 1, dtype=np.uint32)
    points[0xD800:0xE000] = 0xFFFD
    points[0xFF01:0xFF5F] = range(0x21, 0x7F)
    points[[0xA0, *range(0x2000, 0x200B), 0x202F, 0x3000]] = ord(" ")
    points[[*range(0x2010, 0x2016), 0x2212]] = ord("-")
    points[[0x2018, 0x2019, 0x201C, 0x201D]] = ord('"')
    return points


_PLAIN_POINTS = _plain_points()
PLAIN = _PLAIN_POINTS.tobytes().decode("utf-32-le")
"""For `str.translate`: full-width forms, spaces, dashes and quotes become ASCII, one for one."""


@dataclass(frozen=True, eq=False)
class Clue:
    """A short run of characters that every match of a rule contains."""

    steps: Sequence[str]
    """For each place in the run, the plain characters that may stand there."""
    before: int
    """How far before the run's end a match can start."""
    after: int
    """How far past the run's end a rule can read."""
    between: str = ""
    """Characters that may stand between the steps."""


class ClueFinder:
    """Shift-and matching (Baeza-Yates and Gonnet): each step of each clue is one of 64 bits."""

    def __init__(self, clues: Sequence[Clue]) -> None:
        moves = np.zeros((_LAST_POINT + 1, 2), np.uint64)
        first_steps, last_steps, bit = 0, [], 1
        for clue in clues:
            first_steps |= bit
            for place, step in enumerate(clue.steps, 1):
                moves[list(map(ord, step)), 0] |= np.uint64(bit)
                if place < len(clue.steps):
                    moves[list(map(ord, clue.between)), 1] |= np.uint64(bit)
                bit <<= 1
            last_steps.append(bit >> 1)
        self._tables = (
            moves[_PLAIN_POINTS],
            np.uint64(first_steps),
            np.array(last_steps, np.uint64),
            np.array([(clue.before, clue.after) for clue in clues], np.int64),
        )

    def windows(self, texts: pa.StringArray) -> list[tuple[int, int, int, int]]:
        """Row, clue number, and start and end in characters. One clue's windows never overlap."""
        data, bounds = Texts.of(texts)
        return _find_windows(data, bounds, *self._tables)


@kernel
def _find_windows(
    data: Bytes,
    bounds: NDArray[np.int32],
    moves: Hashes,
    first_steps: np.uint64,
    last_steps: Hashes,
    reach: Numbers,
) -> list[tuple[int, int, int, int]]:
    windows = [(0, 0, 0, 0)][:0]
    any_last_step = last_steps.sum()
    for row in range(len(bounds) - 1):
        latest = [-1] * len(last_steps)
        at, stop, read, state = int(np.int64(bounds[row])), bounds[row + 1], 0, np.uint64(0)
        while at < stop:
            # A loop of its own, so that its few values stay in registers.
            while at < stop:
                point, at = decode(data, at)
                read += 1
                plane_0 = np.uint64(min(point, _LAST_POINT))
                advanced = (state << np.uint64(1) | first_steps) & moves[plane_0, 0]
                state = advanced | state & moves[plane_0, 1]
                if state & any_last_step:
                    break
            for clue in range(len(last_steps)):
                if state & last_steps[clue]:
                    start, end = max(read - reach[clue, 0], 0), read + reach[clue, 1]
                    last = latest[clue]
                    if last >= 0 and start <= windows[last][3]:
                        windows[last] = (row, clue, windows[last][2], end)
                    else:
                        latest[clue] = len(windows)
                        windows.append((row, clue, start, end))
    return windows
