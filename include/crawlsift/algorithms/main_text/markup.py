"""What an element means for the text: whether it shows, how it is laid out, what it stands for."""

import inspect
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.compiled import Bytes, inline
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text.lexbor import Span, fields

INLINE, LABEL, BLOCK, PREFORMATTED, ROW, CELL, LINE_BREAK, WIDGET, UNSEEN = range(9)
"""Layouts. A label is inline, but style sheets often set two of them apart."""


def ascii_of(text: str) -> Bytes:
    return np.frombuffer(text.encode("ascii"), np.uint8)


def tag_table(values: dict[int, str]) -> Bytes:
    """A value for each tag, given the names of those whose value is not 0."""
    table = np.zeros(len(lx.TAG_NAMES), np.uint8)
    for value, names in values.items():
        table[[lx.TAGS[name] for name in names.split()]] = value
    return table


LAYOUTS = tag_table(
    {
        LABEL: "a button label span time #custom",
        BLOCK: """address article aside blockquote body caption center dd details dialog dir div dl
            dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li
            main marquee menu nav noscript ol p search section summary table tbody tfoot thead
            ul""",
        PREFORMATTED: "listing plaintext pre xmp",
        ROW: "tr",
        CELL: "td th",
        LINE_BREAK: "br",
        WIDGET: "audio canvas embed iframe img input object select svg textarea video",
        UNSEEN: "!-- annotation-xml datalist noembed noframes rp rt script style template title",
    }
)
_PARAGRAPH, _STRUCTURE = 1, 2
_IN_CELLS = tag_table(
    {_PARAGRAPH: "br dd li p", _STRUCTURE: "blockquote form h1 h2 h3 h4 hr pre table textarea"}
)
_MAX_CELL_PARAGRAPHS, _MAX_CELL_BYTES = 3, 1000
_HEADLINES = tag_table({1: "h1 main"})

_IMAGE, _MATH, _SCRIPT, _DIALOG = (lx.TAGS[name] for name in ("img", "math", "script", "dialog"))

ATTRIBUTES = """class id role itemprop style hidden open href
    type alt alttext encoding name property content rel"""
"""The attributes that matter. `keys[CLASS]` is how one document knows the first."""
CLASS, ID, ROLE, ITEMPROP, STYLE, HIDDEN, OPEN, HREF = range(8)
TYPE, ALT, ALTTEXT, ENCODING, NAME, PROPERTY, CONTENT, REL = range(8, 16)
ATTRIBUTE_NAMES = tuple(map(ascii_of, ATTRIBUTES.split()))
Keys = NDArray[np.int64]


@inline
def is_block(tag: int) -> bool:
    """Whether text breaks at the element's start and end."""
    return bool(BLOCK <= LAYOUTS[tag] <= LINE_BREAK)


@inline
def mix(digest: int, value: int) -> int:
    """One step of 32-bit FNV-1a."""
    return (digest ^ value) * 0x01000193 & 0xFFFFFFFF


def digests_of(words: str) -> tuple[int, ...]:
    return tuple(reduce(inspect.unwrap(mix), word.encode(), 0) for word in words.split())


# Classes for text that only screen readers get, and for second renderings of a formula.
_UNSEEN_CLASSES = digests_of(
    """sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only show-for-sr
    element-invisible u-hidden-visually mw-editsection headerlink katex-html MathJax
    MathJax_Preview MathJax_Display MathJax_SVG MathJax_CHTML"""
)
_HIDDEN_CLASSES = digests_of("hidden hide d-none is-hidden")
_BREAKPOINTS = tuple(map(ascii_of, (":", "d-sm-", "d-md-", "d-lg-", "d-xl-")))
_HIDDEN_STYLES = tuple(map(ascii_of, ("display:none", "visibility:hidden")))
_STREAMED = ascii_of("s:")
_TEX_SCRIPT, _TEX_ANNOTATION = ascii_of("math/tex"), ascii_of("application/x-tex")
_TEX_IMAGES = tuple(map(ascii_of, ("latex", "mwe-math", "equation", "ztext-math")))
_TEX_IMAGE_CLASSES = digests_of("tex math")


@inline
def matches_at(text: Span, at: int, pattern: Bytes) -> bool:
    """Whether a lower-case pattern starts here, whatever the text's case and spaces."""
    for expected in pattern:
        while at < text.size and text.data[at] <= 0x20:
            at += 1
        if at == text.size or text.data[at] | 0x20 != expected | 0x20:
            return False
        at += 1
    return True


@inline
def _contains(text: Span, patterns: tuple[Bytes, ...]) -> bool:
    for pattern in patterns:
        for at in range(text.size):
            # Folded, a control can pass for punctuation, and a run of them would be quadratic.
            byte = text.data[at]
            if byte | 0x20 == pattern[0] and byte > 0x20 and matches_at(text, at, pattern):
                return True
    return False


@inline
def _next_class(classes: Span, at: int) -> tuple[int, int]:
    digest = 0
    while at < classes.size and classes.data[at] > 0x20:
        digest, at = mix(digest, classes.data[at]), at + 1
    return digest, at + 1


@inline
def is_hidden(element: int, keys: Keys) -> bool:
    if lx.find_attribute(element, keys[HIDDEN]):
        # React streams parts of a page in hidden, and a script moves them into place.
        return not matches_at(lx.value_of(element, keys[ID]), 0, _STREAMED)
    if lx.tag_of(element) == _DIALOG and not lx.find_attribute(element, keys[OPEN]):
        return True
    classes, at, hidden = lx.value_of(element, keys[CLASS]), 0, False
    while at < classes.size:
        name, at = _next_class(classes, at)
        if name in _UNSEEN_CLASSES:
            return True
        hidden |= name in _HIDDEN_CLASSES
    # "hidden md:block" shows on all but small screens.
    if hidden and not _contains(classes, _BREAKPOINTS):
        return True
    return _contains(lx.value_of(element, keys[STYLE]), _HIDDEN_STYLES)


@inline
def holds_headline(element: int) -> bool:
    node = lx.following(element, element)
    while node and not _HEADLINES[lx.tag_of(node)]:
        node = lx.following(node, element)
    return node != 0


@inline
def tex_of(element: int, keys: Keys) -> Span:
    """The TeX source of a formula in MathML, MathJax or an image. Empty for anything else."""
    tag = lx.tag_of(element)
    if tag == _SCRIPT and matches_at(lx.value_of(element, keys[TYPE]), 0, _TEX_SCRIPT):
        return lx.text_of(fields(element)[lx.NODE_CHILD])
    if tag == _IMAGE:
        classes = lx.value_of(element, keys[CLASS])
        if _next_class(classes, 0)[0] in _TEX_IMAGE_CLASSES or _contains(classes, _TEX_IMAGES):
            return lx.value_of(element, keys[ALT])
    if tag == _MATH:
        node = lx.following(element, element)
        while node and lx.tag_of(node) != _MATH:
            if lx.tag_of(node) == lx.CUSTOM and matches_at(
                lx.value_of(node, keys[ENCODING]), 0, _TEX_ANNOTATION
            ):
                return lx.text_of(fields(node)[lx.NODE_CHILD])
            node = lx.following(node, element)
        return lx.value_of(element, keys[ALTTEXT])
    return lx.span_at(0, 0)


@inline
def is_data_row(row: int) -> bool:
    """Whether a table row reads as one line, rather than laying out parts of the page."""
    paragraphs = size = 0
    node = lx.following(row, row)
    while node:
        tag = lx.tag_of(node)
        if LAYOUTS[tag] == CELL:
            paragraphs = size = 0
        paragraphs += _IN_CELLS[tag] == _PARAGRAPH
        if tag == lx.TEXT and LAYOUTS[lx.tag_of(fields(node)[lx.NODE_PARENT])] != UNSEEN:
            size += lx.text_of(node).size
        crowded = paragraphs > _MAX_CELL_PARAGRAPHS or size > _MAX_CELL_BYTES
        if crowded or _IN_CELLS[tag] == _STRUCTURE or LAYOUTS[tag] == ROW:
            return False
        node = lx.following(node, row)
    return True
