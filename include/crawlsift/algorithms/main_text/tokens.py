"""Words and names as numbers, for the network to look up."""

from typing import Any

import numpy as np

from crawlsift.algorithms.characters import DIGIT, LETTER, decode, kind_of, lower
from crawlsift.algorithms.compiled import inline
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.lexbor import Span
from crawlsift.algorithms.main_text.markup import Keys, mix

TOKEN = np.dtype([("bag", np.int32), ("id", np.uint32), ("weight", np.float32)])
TOKEN_IDS = 1 << 19
MAX_NAMES = 24
"""The most tokens that one element gives."""

TAG, NAME, HREF, FIRST_WORD, LAST_WORD, PAGE_KIND, ADDRESS = range(1, 8)
"""Salts, which tell a class called "share" from the word."""

_LINK = lx.TAGS["a"]
_LONG_NAME, _NAME_END = 7, 4


@inline
def add(tokens: Any, used: int, bag: int, digest: int, weight: float) -> int:
    """Append a token to the first `used`, and return how many there are now."""
    token = tokens[np.uint64(used)]
    token.bag, token.weight = bag, weight
    token.id = (digest ^ digest >> 16) * 0x2C1B3C6D >> 13 & TOKEN_IDS - 1
    return used + 1


@inline
def next_word(text: Span, at: int) -> tuple[int, int, int]:
    """The digest of the word, number or single character at `at`, its first point, and its end."""
    first, at = decode(text.data, at)
    kind = kind_of(first)
    digest = mix(0, 0x30 if kind & DIGIT else lower(first))
    while kind in (LETTER, DIGIT) and at < text.size:
        point, after = decode(text.data, at)
        if kind_of(point) != kind:
            break
        digest, at = mix(digest, 0x30 if kind == DIGIT else lower(point)), after
    return digest, first, at


@inline
def _digest(text: Span, start: int, end: int, salt: int) -> int:
    for at in range(start, end):
        salt = mix(salt, text.data[at] | 0x20)
    return salt


@inline
def add_names(
    tokens: Any, used: int, room: int, bag: int, text: Span, salt: int, weight: float
) -> int:
    """Split "postBody-2" into words. Long ones also give their ends, for the sake of "postbody"."""
    at = 0
    while at < text.size and used + 3 <= room:
        start, name = at, salt
        while at < text.size and 0x61 <= text.data[at] | 0x20 <= 0x7A:
            if at > start and text.data[at] < 0x61 <= text.data[at - 1]:
                break
            name, at = mix(name, text.data[at] | 0x20), at + 1
        if at - start > 1:
            used = add(tokens, used, bag, name, weight)
        if at - start >= _LONG_NAME:
            used = add(tokens, used, bag, _digest(text, start, start + _NAME_END, salt), weight)
            used = add(tokens, used, bag, _digest(text, at - _NAME_END, at, salt), weight)
        at += at == start
    return used


@inline
def add_element(tokens: Any, used: int, bag: int, node: int, keys: Keys, weight: float) -> int:
    room, tag = used + MAX_NAMES, lx.tag_of(node)
    used = add(tokens, used, bag, mix(mix(TAG, tag), 0), 2 * weight)
    if tag == _LINK:
        href = lx.value_of(node, keys[markup.HREF])
        used = add(tokens, used, bag, mix(_digest(href, 0, min(href.size, 1), HREF), 0), weight)
    for key in (markup.ROLE, markup.ITEMPROP, markup.ID, markup.CLASS):
        used = add_names(tokens, used, room, bag, lx.value_of(node, keys[key]), NAME, weight)
    return used
