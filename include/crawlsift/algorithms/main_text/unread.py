"""Passing over what nothing reads.

Scripts and styles are two fifths of a page's bytes, and indentation is a fifth of its tokens.
"""

import numpy as np

from crawlsift.algorithms.compiled import Bytes, inline
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text.lexbor import fields
from crawlsift.algorithms.main_text.markup import ascii_of, is_block, matches_at

_BLOCK = 128
_SCRIPT, _STYLE = lx.TAGS["script"], lx.TAGS["style"]
_TYPE, _FORMULA, _LINKED_DATA = map(ascii_of, ("type", "math/", "application/ld"))


@inline
def _open_element(tree: int) -> int:
    stack = fields(fields(tree)[lx.TREE_OPEN_ELEMENTS])
    depth = stack[lx.ARRAY_LENGTH]
    return int(fields(stack[lx.ARRAY_ITEMS])[depth - 1]) if depth else 0


@inline
def is_indentation(tree: int, token: int) -> bool:
    """Whether a token is white space that follows the start or the end of a block."""
    element = _open_element(tree)
    if fields(token)[lx.TOKEN_TAG] != lx.TEXT or not element:
        return False
    start, end = fields(token)[lx.TOKEN_TEXT], fields(token)[lx.TOKEN_TEXT_END]
    text = lx.span_at(start, end - start)
    for at in range(text.size):
        if text.data[at] > 0x20:
            return False
    before = fields(element)[lx.NODE_LAST_CHILD]
    return is_block(lx.tag_of(before)) if before else is_block(lx.tag_of(element))


@inline
def end_of_unread(document: int, tree: int, html: Bytes, start: int) -> int:
    """How far the open element's content surely goes on from its start, if that is never read."""
    element = _open_element(tree)
    if not element:
        return start
    tag = lx.tag_of(element)
    # Inside SVG, these two hold markup.
    if tag not in (_SCRIPT, _STYLE) or fields(element)[lx.NODE_NAMESPACE] != lx.HTML_NAMESPACE:
        return start
    kind = lx.value_of(element, lx.attribute_key(document, _TYPE))
    if matches_at(kind, 0, _FORMULA) or matches_at(kind, 0, _LINKED_DATA):
        return start
    letter = np.uint8(ord("c") if tag == _SCRIPT else ord("t"))
    while start + _BLOCK + 3 < len(html) and not _may_end(html[start : start + _BLOCK + 3], letter):
        start += _BLOCK
    return start


@inline
def _may_end(html: Bytes, letter: np.uint8) -> bool:
    """`</s` and the letter, or `<!--`, which changes what ends a script. LLVM vectorises this."""
    found, small = np.uint8(0), np.uint8(0x20)
    for at in range(_BLOCK):
        b, c, d = html[at + 1], np.uint8(html[at + 2] | small), np.uint8(html[at + 3] | small)
        closes = (b == ord("/")) & (c == ord("s")) & (d == letter)
        escapes = (b == ord("!")) & (c == ord("-"))
        found = np.uint8(found | (html[at] == ord("<")) & (closes | escapes))
    return bool(found)
