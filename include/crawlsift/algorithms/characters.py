"""Unicode for kernels: reading UTF-8, and what kind of character a code point is."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.compiled import Bytes, Texts, inline

LETTER = 1
"""Letters, and the combining marks that many scripts spell with."""
DIGIT = 2
SPACE = 4
PUNCTUATION = 8
UNSPACED = 16
"""A letter of a script written without spaces between words, such as Han, kana or Thai."""

FIRST_CJK = 0x3000
"""From here on, punctuation is wide and scripts without spaces have short words."""

_UNSPACED_SCRIPTS = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
# Past the first two planes, Han is all that is spelt with.
_HAN_PLANES = 0x20000
_UNUSED_PLANES = 0x40000


def _every_character() -> pa.StringArray:
    points = np.arange(_HAN_PLANES, dtype=np.uint32)
    points[0xD800:0xE000] = 0xFFFD
    utf8 = np.frombuffer(points.tobytes().decode("utf-32-le").encode(), np.uint8)
    bounds = np.append(np.flatnonzero(utf8 & 0xC0 != 0x80), len(utf8)).astype(np.int32)
    return Texts(utf8, bounds).to_arrow()


_CHARACTERS = _every_character()


def _flags(column: pa.BooleanArray) -> NDArray[np.bool_]:
    """`np.array` would import pandas, which every parse of a DAG would then wait for."""
    return np.from_dlpack(column.cast(pa.uint8())).astype(bool)


def are_among(members: str, points: int = _HAN_PLANES) -> NDArray[np.bool_]:
    """For each of the first code points, whether it is in a regular expression's class."""
    return _flags(pc.match_substring_regex(_CHARACTERS[:points], f"[{members}]"))


def _tabulate() -> tuple[Bytes, NDArray[np.uint32]]:
    """Arrow's tables, unlike `unicodedata`, are the same under every version of Python."""
    letter = are_among(r"\pL\pM")
    # Unicode gives the kana length mark to no script.
    unspaced = are_among("".join(rf"\p{{{script}}}" for script in _UNSPACED_SCRIPTS) + "ー")
    kinds = (
        LETTER * letter
        + DIGIT * _flags(pc.utf8_is_numeric(_CHARACTERS))
        + SPACE * _flags(pc.utf8_is_space(_CHARACTERS))
        + PUNCTUATION * are_among(r"\pP")
        + UNSPACED * (letter & unspaced)
    )
    lowered = pc.utf8_lower(_CHARACTERS)
    lower = bytes(lowered.buffers()[2]).decode().encode("utf-32-le")
    return kinds.astype(np.uint8), np.frombuffer(lower, np.uint32, _HAN_PLANES)


_KINDS, _LOWER = _tabulate()


@inline
def decode(data: Bytes, at: int) -> tuple[int, int]:
    """The code point that starts at `at` in valid UTF-8, and where the next one starts."""
    lead = np.int64(data[np.uint64(at)])
    if lead < 0x80:
        return int(lead), at + 1
    size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    point = lead & (0x7F >> size)
    for tail in range(at + 1, at + size):
        point = point << 6 | np.int64(data[np.uint64(tail)]) & 0x3F
    return int(point), at + size


@inline
def kind_of(point: int) -> int:
    if point < _HAN_PLANES:
        return int(np.int64(_KINDS[np.uint64(point)]))
    return LETTER | UNSPACED if point < _UNUSED_PLANES else 0


@inline
def lower(point: int) -> int:
    return int(np.int64(_LOWER[np.uint64(point)])) if point < _HAN_PLANES else point
