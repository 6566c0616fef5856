"""Cutting text into words and punctuation, close to spaCy, which the published limits assume."""

import numpy as np

from crawlsift.algorithms.characters import DIGIT, LETTER, SPACE, UNSPACED, decode, kind_of, lower
from crawlsift.algorithms.compiled import Bytes, inline

WORD = LETTER | DIGIT

_APOSTROPHES = (ord("'"), ord("’"))
_SEPARATORS = tuple(map(ord, ",:/<>="))
_DOT, _HYPHEN, _COLON, _SLASH = map(ord, ".-:/")
_FIRST_CJK = 0x3000


@inline
def fold(digest: int, value: int) -> int:
    """Extend a 64-bit hash."""
    mixed = (digest ^ value) * 0x2545F4914F6CDD1D
    return mixed ^ (mixed >> 32 & 0xFFFFFFFF)


@inline
def _share_a_word(last: int, point: int) -> bool:
    """Without spaces or a dictionary, a hash of two neighbours decides whether to cut there.

    Repeated text is then cut alike, into pieces as long as real words are on average: 1.7
    characters in Chinese and Japanese, 4 in Thai and the scripts like it.
    """
    return fold(fold(0, last), point) & 0xFF < (115 if point >= _FIRST_CJK else 192)


@inline
def _is_inside_word(last: int, mark: int, following: int) -> bool:
    """As in `3.14`, `10:30`, `COVID-19` and `a_b`, and not in `well-known` or `and/or`."""
    kind = kind_of(following)
    if mark >= 0x80 or mark in _APOSTROPHES or not kind & WORD or kind & UNSPACED:
        return False
    if mark == _HYPHEN:
        return bool(kind_of(last) & LETTER and kind & DIGIT)
    return mark not in _SEPARATORS or bool(kind & DIGIT)


@inline
def read_token(data: Bytes, at: int, end: int) -> tuple[int, int, int, int]:
    """The token that starts at `at`: its end, hash, length and the kinds of its characters."""
    last, at = decode(data, at)
    digest, length = last, 1
    kinds = kind_of(last)
    is_address = False
    while at < end:
        point, after = decode(data, at)
        kind = kind_of(point)
        if kind != LETTER or kinds != LETTER:
            if kind & SPACE:
                break
            if (kind | kinds) & UNSPACED:
                joins = bool(kind & kinds & UNSPACED) and _share_a_word(last, point)
            elif kind & WORD:
                joins = bool(kinds & WORD) or last in _APOSTROPHES
            elif not kinds & WORD:
                joins = point == last and point in (_DOT, _HYPHEN)
            else:
                following = decode(data, after)[0] if after < end else ord(" ")
                is_address |= point == _COLON and following == _SLASH
                is_initial = point == _DOT and length <= 3 and lower(last) != last and length != 2
                joins = is_address or is_initial or _is_inside_word(last, point, following)
            if not joins:
                break
            kinds |= kind
        digest = digest * 0x100000001B3 + point
        last, at, length = point, after, length + 1
    return at, fold(0, digest), length, kinds
