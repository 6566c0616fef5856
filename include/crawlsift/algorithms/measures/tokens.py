"""Cutting text into words and punctuation, close to spaCy, which the published limits assume."""

from crawlsift.algorithms.characters import (
    DIGIT,
    FIRST_CJK,
    LETTER,
    SPACE,
    UNSPACED,
    decode,
    kind_of,
    lower,
)
from crawlsift.algorithms.compiled import Bytes, inline

WORD = LETTER | DIGIT

_APOSTROPHES = (ord("'"), ord("’"))
_SEPARATORS = tuple(map(ord, ",:/<>=–"))
_TABLE_BORDERS = (ord("-"), ord("|"))
_DOT, _COLON, _SLASH, _BRACKET, _DOLLAR = map(ord, ".:/[$")
# The soft and unbreakable hyphens, Catalan's middle dot, and the joiners of Persian and Indic text.
_JOINERS = (0xAD, 0x2011, 0xB7, 0x200C, 0x200D)
# The zero-width space, and what Tibetan and Ethiopic put between words.
_OTHER_SPACES = (0x200B, 0x0F0B, 0x1361)
# A formula stands in its sentence as one ordinary word.
_FORMULA_LENGTH = 4


@inline
def fold(digest: int, value: int) -> int:
    """Extend a 64-bit hash."""
    mixed = (digest ^ value) * 0x2545F4914F6CDD1D
    return mixed ^ (mixed >> 32 & 0xFFFFFFFF)


@inline
def is_space(point: int) -> bool:
    return bool(kind_of(point) & SPACE) or (point > 0xFF and point in _OTHER_SPACES)


@inline
def _share_a_word(last: int, point: int) -> bool:
    """Without spaces or a dictionary, a hash of two neighbours decides whether to cut there.

    Repeated text is then cut alike, into pieces as long as real words are on average: 1.7
    characters in Chinese and Japanese, 4 in Thai and the scripts like it.
    """
    return fold(fold(0, last), point) & 0xFF < (115 if point >= FIRST_CJK else 205)


@inline
def _is_inside_word(last: int, mark: int, following: int) -> bool:
    """As in `3.14`, `10:30`, `COVID-19` and `a_b`, and not in `well-known` or `and/or`."""
    kind = kind_of(following)
    if not kind & WORD or kind & UNSPACED:
        return following == _BRACKET or mark in _JOINERS
    if mark == ord("-"):
        return bool(kind_of(last) & LETTER and kind & DIGIT)
    if mark in _SEPARATORS:
        return bool(kind & DIGIT)
    return (mark < 0x80 and mark not in _APOSTROPHES) or mark in _JOINERS


@inline
def _is_initial(data: Bytes, start: int, length: int, last: int) -> bool:
    """Whether the token is like `J`, `U.S` or `e.g`, so that a dot after it ends no sentence."""
    if length == 3:
        return data[start + 1] == _DOT and kind_of(last) == LETTER
    return length == 1 and lower(last) != last


@inline
def _read_formula(data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The end and hash of a `$formula$`, or 0 for an end. Pandoc's rule tells it from prices."""
    digest = 0
    for at in range(start + 1, end):
        if data[at] == _DOLLAR:
            is_price = at + 1 < end and ord("0") <= data[at + 1] <= ord("9")
            is_tight = data[start + 1] != ord(" ") and data[at - 1] != ord(" ")
            return at + 1 if is_tight and not is_price else 0, digest
        # Chinese has no spaces to tell by, and TeX is ASCII.
        if data[at] >= 0xE0:
            break
        digest = fold(digest, data[at])
    return 0, digest


@inline
def read_token(data: Bytes, start: int, end: int) -> tuple[int, int, int, int]:
    """The token that begins at `start`: its end, hash, length and the kinds of its characters."""
    last, at = decode(data, start)
    if last == _DOLLAR:
        formula_end, digest = _read_formula(data, start, end)
        if formula_end:
            return formula_end, digest, _FORMULA_LENGTH, LETTER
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
                joins = point == last == _DOT or (
                    point in _TABLE_BORDERS and last in _TABLE_BORDERS
                )
            else:
                following = decode(data, after)[0] if after < end else ord(" ")
                is_address |= point == _COLON and following == _SLASH
                is_abbreviation = point == _DOT and _is_initial(data, start, length, last)
                joins = is_address or is_abbreviation or _is_inside_word(last, point, following)
            if not joins:
                break
            kinds |= kind
        digest = digest * 0x100000001B3 + point
        last, at, length = point, after, length + 1
    return at, fold(0, digest), length, kinds
