"""What makes a page slow for trafilatura and resiliparse, measured before they are given it."""

from typing import NamedTuple

import numpy as np

from crawlsift.algorithms.compiled import inline, kernel
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.lexbor import fields
from crawlsift.algorithms.main_text.parser import Document


class Burden(NamedTuple):
    elements: int
    cells: int
    """Of tables, once spans are filled in and short rows padded, as trafilatura does."""
    options: int
    """resiliparse's parser searches the whole list for each."""
    nested_bytes: int
    """Text, counted once for each block around it, since each may copy it."""


_MAX_SPAN = 100
"""Where trafilatura stops padding."""
_NODE_BYTES = 10
_TABLE = lx.TAGS["table"]
_COLSPAN, _ROWSPAN = markup.ascii_of("colspan"), markup.ascii_of("rowspan")


@inline
def _span(cell: int, key: int) -> int:
    text, span = lx.value_of(cell, key), 0
    for at in range(text.size):
        if 0x30 <= text.data[at] <= 0x39:
            span = min(10 * span + text.data[at] - 0x30, _MAX_SPAN)
    return max(span, 1)


@inline
def _count_cells(table: int, colspan: int, rowspan: int) -> int:
    rows = widest = spanned = 0
    section = fields(table)[lx.NODE_CHILD]
    while section:
        row = fields(section)[lx.NODE_CHILD]
        while row:
            width, cell = 0, fields(row)[lx.NODE_CHILD]
            while cell:
                if markup.LAYOUTS[lx.tag_of(cell)] == markup.CELL:
                    width += _span(cell, colspan)
                    spanned += _span(cell, colspan) * _span(cell, rowspan)
                cell = fields(cell)[lx.NODE_NEXT]
            rows += markup.LAYOUTS[lx.tag_of(row)] == markup.ROW
            widest, row = max(widest, width), fields(row)[lx.NODE_NEXT]
        section = fields(section)[lx.NODE_NEXT]
    return max(spanned, rows * min(widest, _MAX_SPAN))


@kernel
def burden_of(document: Document) -> Burden:
    root = document.address
    colspan, rowspan = lx.attribute_key(root, _COLSPAN), lx.attribute_key(root, _ROWSPAN)
    elements = cells = nested_bytes = depth = 0
    # The ancestors of the node, and how many blocks each is in.
    path, blocks = np.empty(document.nodes + 2, np.int64), np.zeros(document.nodes + 2, np.int64)
    path[0], node = root, lx.following(root, root)
    while node:
        while path[depth] != fields(node)[lx.NODE_PARENT]:
            depth -= 1
        tag = lx.tag_of(node)
        elements += tag != lx.TEXT
        cells += _count_cells(node, colspan, rowspan) if tag == _TABLE else 0
        nested_bytes += blocks[depth] * (_NODE_BYTES + lx.text_of(node).size)
        layout, depth = markup.LAYOUTS[tag], depth + 1
        path[depth] = node
        blocks[depth] = (
            0 if layout == markup.UNSEEN else blocks[depth - 1] + (layout > markup.LABEL)
        )
        node = lx.following(node, root)
    return Burden(elements, cells, document.options, nested_bytes)
