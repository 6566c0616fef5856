"""From a tree to the lines of text that a reader would see, and the elements around them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.characters import SPACE, decode, kind_of
from crawlsift.algorithms.compiled import Bytes, inline, kernel
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.lexbor import Span, fields
from crawlsift.algorithms.main_text.markup import Keys
from crawlsift.algorithms.main_text.parser import Document


def _record(names: str) -> np.dtype[np.void]:
    return np.dtype([(name, np.int64) for name in names.split()])


LINE = _record("start element link_bytes widgets")
ELEMENT = _record("node parent layout start end first_line end_line")
"""An element's text is `start:end`. The lines that begin inside it are `first_line:end_line`."""
_PEN = _record(
    "at lines elements open gap bars last widgets formula_end "
    "links code verbatim data_rows furniture"
)
"""Where writing has got to: the bytes, lines and elements so far, and the innermost open element;
the gap and the bars between cells that are owed; the last character, the images and controls since
the last line, and where the last formula ended; how many of four kinds of element are open; and
how much furniture there has been."""


class Layout(NamedTuple):
    text: Bytes
    """Each line ends in a newline. Preformatted text is one line, with all its white space."""
    lines: NDArray[Any]
    """With one more at the end, which starts where the text ends."""
    elements: NDArray[Any]
    """Those that hold text, in document order, from the body on."""
    keys: Keys
    is_bare: bool
    """Whether it has no links, forms or other furniture of a site."""


# What separates the next character from the last. The widest that is asked for wins.
_NOTHING, _LABEL_END, _SEAM, _WRAP, _SPACE, _NEW_LINE, _FORMULA = range(7)
"""A seam is where two labels touch, and a wrap is a newline in the source. At the start of a
formula there is never a gap."""
_DATA_ROW = markup.UNSEEN + 1
_BODY, _CODE, _LINK, _SCRIPT = (lx.TAGS[name] for name in ("body", "code", "a", "script"))
_TAB, _NEWLINE, _BLANK, _BAR, _DOLLAR = b"\t\n |$"
_FURNITURE = markup.tag_table({1: "a button footer form nav noscript"})
_INVISIBLE = (0x7F, 0xAD, 0x200B, 0x2060, 0xFEFF)


@inline
def _is_wide(point: int) -> bool:
    """Chinese and Japanese, with their punctuation."""
    return 0x2E80 <= point < 0xA000 or 0xFF00 <= point < 0xFFF0 or 0x20000 <= point < 0x40000


@inline
def _starts_word(last: int, point: int) -> bool:
    """Whether two labels that touch are two words, as in "HomeAbout" or "Size:Large"."""
    return (0x61 <= last <= 0x7A or last == 0x3A) and 0x41 <= point <= 0x5A


@inline
def _put(pen: Any, text: Bytes, byte: int) -> None:
    text[pen.at] = byte
    pen.at += 1


@inline
def _end_line(pen: Any, text: Bytes) -> None:
    if pen.lines:
        _put(pen, text, _NEWLINE)


@inline
def _close_gap(pen: Any, text: Bytes, lines: Any, point: int) -> None:
    """Write whatever belongs between the last character and this one."""
    if pen.gap == _NEW_LINE:
        _end_line(pen, text)
        line = lines[pen.lines]
        line.start, line.element, line.link_bytes, line.widgets = pen.at, pen.open, 0, pen.widgets
        pen.lines += 1
        pen.widgets = 0
    elif pen.bars:
        for _ in range(pen.bars):
            _put(pen, text, _BLANK)
            _put(pen, text, _BAR)
        _put(pen, text, _BLANK)
    elif (
        pen.gap == _SPACE
        or (pen.gap == _WRAP and not (_is_wide(pen.last) and _is_wide(point)))
        or (pen.gap == _SEAM and _starts_word(pen.last, point))
    ):
        _put(pen, text, _BLANK)
    pen.gap = pen.bars = 0


@inline
def _write(pen: Any, text: Bytes, lines: Any, source: Span) -> None:
    """Add text with its white space collapsed as a browser would, unless it is preformatted."""
    at = 0
    while at < source.size:
        start = at
        point, at = decode(source.data, at)
        if point in _INVISIBLE or (point < _BLANK and not kind_of(point) & SPACE):
            continue
        if not kind_of(point) & SPACE:
            _close_gap(pen, text, lines, point)
            # Plain words, and single spaces between them, need no second look.
            while at + 1 < source.size and _is_plain(source.data[at], source.data[at + 1]):
                point, at = source.data[at], at + 1
            for byte in range(at - start):
                text[np.uint64(pen.at + byte)] = source.data[start + byte]
            pen.at += at - start
            pen.last = point
            lines[pen.lines - 1].link_bytes += (at - start) * (pen.links > 0)
        elif pen.verbatim:
            _close_gap(pen, text, lines, point)
            _put(pen, text, point if point in (_NEWLINE, _TAB) else _BLANK)
        elif pen.gap < _NEW_LINE:
            wraps = point == _NEWLINE or (pen.gap == _WRAP and point <= _BLANK)
            pen.gap = _WRAP if wraps else _SPACE
        else:
            # Most of a page's white space is indentation after a line has ended.
            while at < source.size and source.data[at] <= _BLANK:
                at += 1


@inline
def _is_plain(byte: int, next_byte: int) -> bool:
    return _BLANK < byte < 0x7F or (byte == _BLANK and _BLANK < next_byte < 0x7F)


@inline
def _write_formula(pen: Any, text: Bytes, lines: Any, tex: Span) -> None:
    _close_gap(pen, text, lines, _DOLLAR)
    _put(pen, text, _DOLLAR)
    pen.gap = _FORMULA
    _write(pen, text, lines, tex)
    _put(pen, text, _DOLLAR)
    pen.gap, pen.last = _NOTHING, _DOLLAR


@inline
def _separate(pen: Any, text: Bytes, layout: int) -> None:
    """Mark where an element begins or ends."""
    if layout in (markup.INLINE, markup.LABEL):
        return
    if not pen.verbatim:
        pen.gap = max(pen.gap, _SPACE if pen.data_rows else _NEW_LINE)
    elif pen.gap != _NEW_LINE and (layout == markup.LINE_BREAK or text[pen.at - 1] != _NEWLINE):
        _put(pen, text, _NEWLINE)


@inline
def _count_context(pen: Any, element: Any, change: int) -> None:
    pen.links += change * (lx.tag_of(element.node) == _LINK)
    pen.code += change * (lx.tag_of(element.node) == _CODE)
    pen.verbatim += change * (element.layout == markup.PREFORMATTED)
    pen.data_rows += change * (element.layout == _DATA_ROW)


@inline
def _open(pen: Any, text: Bytes, elements: Any, node: int, layout: int) -> None:
    if layout == markup.ROW and not pen.verbatim and markup.is_data_row(node):
        layout = _DATA_ROW
    _separate(pen, text, layout)
    if layout == markup.LABEL and pen.gap == _LABEL_END:
        pen.gap = _SEAM
    if layout == markup.CELL and pen.data_rows:
        pen.bars += 1
    element = elements[pen.elements]
    element.node, element.parent, element.layout = node, pen.open, layout
    element.start, element.first_line = pen.at, pen.lines
    pen.open = pen.elements
    pen.elements += 1
    pen.furniture += _FURNITURE[lx.tag_of(node)]
    _count_context(pen, element, 1)


@inline
def _close(pen: Any, text: Bytes, elements: Any) -> None:
    element = elements[pen.open]
    element.end, element.end_line = pen.at, pen.lines
    _count_context(pen, element, -1)
    if element.layout != markup.LINE_BREAK:
        _separate(pen, text, element.layout)
    if element.layout == markup.LABEL and not (pen.verbatim or pen.code):
        pen.gap = max(pen.gap, _LABEL_END)
    if element.start == pen.at and element.first_line == pen.lines and pen.open:
        pen.elements = pen.open
    pen.open = element.parent


@inline
def _visit(pen: Any, text: Bytes, lines: Any, elements: Any, keys: Keys, node: int) -> bool:
    """Write what a node stands for, and say whether it has been opened."""
    tag = lx.tag_of(node)
    layout = int(np.int64(markup.LAYOUTS[tag]))
    if tag == lx.TEXT:
        _write(pen, text, lines, lx.text_of(node))
        return False
    if layout == markup.UNSEEN and tag != _SCRIPT:
        return False
    # Some sites hide the whole page until their scripts have run.
    hidden = pen.elements > 0 and markup.is_hidden(node, keys)
    if hidden and (pen.lines or not markup.holds_headline(node)):
        # In place of any white space after it, which the parser has passed over.
        if markup.is_block(tag) and not pen.verbatim:
            pen.gap = max(pen.gap, _WRAP)
        return False
    tex = markup.tex_of(node, keys)
    if tex.size:
        # MathML often comes with a picture of itself.
        if layout != markup.WIDGET or pen.at != pen.formula_end:
            _write_formula(pen, text, lines, tex)
            pen.formula_end = -1 if layout == markup.WIDGET else pen.at
        return False
    if layout in (markup.WIDGET, markup.UNSEEN):
        pen.widgets += layout == markup.WIDGET
        return False
    _open(pen, text, elements, node, layout)
    return True


@inline
def _walk(
    pens: NDArray[Any], text: Bytes, lines: Any, elements: Any, keys: Keys, body: int
) -> tuple[int, int, int, int]:
    """The bytes, lines, elements and furniture. A record alone would not keep `pens` alive."""
    pen = pens[0]
    pen.gap, pen.formula_end = _NEW_LINE, -1
    node = body
    while node:
        if _visit(pen, text, lines, elements, keys, node):
            if fields(node)[lx.NODE_CHILD]:
                node = fields(node)[lx.NODE_CHILD]
                continue
            _close(pen, text, elements)
        while node != body and not fields(node)[lx.NODE_NEXT]:
            node = fields(node)[lx.NODE_PARENT]
            _close(pen, text, elements)
        node = 0 if node == body else fields(node)[lx.NODE_NEXT]
    _end_line(pen, text)
    lines[pen.lines].start = pen.at
    return pen.at, pen.lines, pen.elements, pen.furniture


@kernel
def lay_out(document: Document) -> Layout:
    keys = np.empty(len(markup.ATTRIBUTE_NAMES), np.int64)
    for index, name in enumerate(markup.ATTRIBUTE_NAMES):
        keys[index] = lx.attribute_key(document.address, name)
    # At worst a byte becomes U+FFFD, and a node adds a separator or a formula's dollars.
    text = np.empty(3 * document.html_bytes + 4 * document.nodes + 1, np.uint8)
    lines = np.empty(document.nodes + 1, LINE)
    elements = np.empty(document.nodes + 1, ELEMENT)
    body = lx.part_of(document.address, _BODY)
    size, written, opened, furniture = _walk(np.zeros(1, _PEN), text, lines, elements, keys, body)
    return Layout(text[:size], lines[: written + 1], elements[:opened], keys, not furniture)
