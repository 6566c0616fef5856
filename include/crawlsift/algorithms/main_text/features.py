"""A page as the network sees it: a tree of boxes and lines, each with numbers and tokens.

A box is an element that holds several lines; wrappers around the same lines make one box. Only
arithmetic and square roots are used, which every CPU rounds alike.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.characters import DIGIT, LETTER, UNSPACED, kind_of, lower
from crawlsift.algorithms.compiled import inline, kernel
from crawlsift.algorithms.main_text import lexbor as lx
from crawlsift.algorithms.main_text import markup
from crawlsift.algorithms.main_text.head import (
    IN_SUMMARY,
    IN_TITLE,
    MAX_HEAD_TOKENS,
    SLOTS,
    pair,
    read_head,
)
from crawlsift.algorithms.main_text.layout import Layout
from crawlsift.algorithms.main_text.lexbor import Span
from crawlsift.algorithms.main_text.markup import mix
from crawlsift.algorithms.main_text.parser import Document
from crawlsift.algorithms.main_text.tokens import (
    FIRST_WORD,
    LAST_WORD,
    MAX_NAMES,
    TOKEN,
    add,
    add_element,
    next_word,
)

Floats = NDArray[np.float32]
Integers = NDArray[np.int32]

MEASURES = 32
PARENT, FIRST, END, HEADING, KIN = range(5)


class Features(NamedTuple):
    """Nodes are the boxes in document order, from the body on, and then the lines."""

    tree: Integers
    """For each node, its PARENT box and its lines FIRST:END. For each line, also the last HEADING
    up to it, and its eldest KIN: the first line that is reached through the same tags."""
    measures: Floats
    tokens: NDArray[Any]
    """Bag `2 * node` has a node's tags and class names, and the next bag its first words."""
    lengths: Floats
    """For each line, about how many words it has."""


# What is counted on each line, and summed over boxes.
_LINES, _WORDS, _BYTES, _LINK_BYTES, _PROSE, _NUMBERS, _CAPITALS, _UNSPACED = range(8)
_COMMAS, _STOPS, _SYMBOLS, _SENTENCES, _IN_TITLE, _IN_SUMMARY, _WIDGETS = range(8, 15)
_REPEATS, _REPEATED, _HEADINGS, _LINK_LINES, _COUNTS = range(15, 20)

_COMMA_MARKS = tuple(map(ord, ",;，、；،"))
_STOP_MARKS = tuple(map(ord, ".!?。！？।"))
_UNSPACED_WORDS = 0.6
_PROSE_WORDS = 10
_MAX_WORDS = 24
_MIN_SHARE = 0.1
_HEADING_TAGS = markup.tag_table({1: "h1 h2 h3 h4 h5 h6"})


@inline
def _read_line(
    text: Span, seen: Any, counts: Any, tokens: Any, used: int, bag: int
) -> tuple[int, int]:
    """Count a line and list its first words. Returns the tokens used and the line's digest."""
    at = previous = digest = word = last = 0
    words = unspaced = 0
    first, room = used, used + _MAX_WORDS
    while at < text.size:
        if text.data[at] <= 0x20:
            at += 1
            continue
        start = at
        word, last, at = next_word(text, at)
        kind = kind_of(last)
        if used == first:
            used = add(tokens, used, bag, mix(word, FIRST_WORD), 1.0)
        if used < room:
            used = add(tokens, used, bag, word, 1.0)
        digest = mix(digest + 1, word)
        if kind & LETTER:
            words += 1
            unspaced += kind & UNSPACED != 0
            counts[_CAPITALS] += lower(last) != last
            counts[_IN_TITLE] += seen[word & SLOTS - 1] & IN_TITLE != 0
            counts[_IN_SUMMARY] += seen[pair(previous, word) & SLOTS - 1] & IN_SUMMARY != 0
            previous = word
        elif kind & DIGIT:
            words += 1
            counts[_NUMBERS] += 1
            # All numbers of one length are one token, but lines that differ in them are no repeats.
            for digit in range(start, at):
                digest = mix(digest, text.data[digit])
        else:
            counts[
                _COMMAS if last in _COMMA_MARKS else _STOPS if last in _STOP_MARKS else _SYMBOLS
            ] += 1
    counts[_WORDS] = words - (1 - _UNSPACED_WORDS) * unspaced
    counts[_UNSPACED] = unspaced
    counts[_SENTENCES] = last in _STOP_MARKS
    return add(tokens, used, bag, mix(word, LAST_WORD), 1.0), digest


@inline
def _count_lines(layout: Layout, seen: Any, counts: Any, tokens: Any, used: int, boxes: int) -> int:
    """Fill `counts[line + 1]`, and return how many tokens were used."""
    last_with = seen[SLOTS:]
    for index in range(len(layout.lines) - 1):
        line, count = layout.lines[index], counts[index + 1]
        size = layout.lines[index + 1].start - line.start - 1
        text = lx.span_at(layout.text.ctypes.data + line.start, size)
        used, digest = _read_line(text, seen, count, tokens, used, 2 * (boxes + index) + 1)
        count[_LINES], count[_BYTES], count[_WIDGETS] = 1, size, min(line.widgets, 4)
        count[_LINK_BYTES] = line.link_bytes
        count[_LINK_LINES] = 2 * line.link_bytes > size
        if count[_WORDS] >= _PROSE_WORDS:
            count[_PROSE] = count[_WORDS] * (1 - line.link_bytes / size)
        slot = 2 * (digest % SLOTS)
        if last_with[slot] == digest:
            count[_REPEATS] = counts[last_with[slot + 1], _REPEATED] = count[_WORDS]
        last_with[slot], last_with[slot + 1] = digest, index + 1
    return used


@inline
def _find_boxes(elements: Any, tree: Integers, box_of: Integers) -> int:
    """Start the tree with its boxes, note the box around each element, and count them."""
    boxes = 0
    for index in range(len(elements)):
        element = elements[index]
        box = box_of[element.parent] if index else 0
        lines = element.end_line - element.first_line
        if index == 0 or 1 < lines < tree[box, END] - tree[box, FIRST]:
            tree[boxes, PARENT], tree[boxes, HEADING], tree[boxes, KIN] = box, 0, 0
            tree[boxes, FIRST], tree[boxes, END] = element.first_line, element.end_line
            box, boxes = boxes, boxes + 1
        box_of[index] = box
    return boxes


@inline
def _add_markup(
    layout: Layout, box_of: Integers, boxes: int, counts: Any, tokens: Any, used: int
) -> int:
    # The body's classes describe the site, and would only help to recognise it.
    for index in range(1, len(layout.elements)):
        element = layout.elements[index]
        node, weight = int(np.int64(box_of[index])), 1.0
        if element.end_line - element.first_line <= 1:
            line = element.end_line - 1
            node = boxes + line
            weight = min(1.0, (element.end - element.start) / (counts[line + 1, _BYTES] + 1))
        if _HEADING_TAGS[lx.tag_of(element.node)] and element.end_line > element.first_line:
            counts[element.first_line + 1, _HEADINGS] = 1
        if weight >= _MIN_SHARE:
            used = add_element(tokens, used, 2 * node, element.node, layout.keys, weight)
    return used


@inline
def _hang_lines(tree: Integers, boxes: int, counts: Any) -> None:
    box = entered = heading = 0
    for line in range(len(tree) - boxes):
        while entered + 1 < boxes and tree[entered + 1, FIRST] <= line:
            box = entered = entered + 1
        while tree[box, END] <= line:
            box = tree[box, PARENT]
        heading = line if counts[line + 1, _HEADINGS] else heading
        node = tree[boxes + line]
        node[PARENT], node[FIRST], node[END], node[HEADING] = box, line, line + 1, heading


@inline
def _find_kin(layout: Layout, lines: Integers, paths: Any, eldest: Any) -> None:
    for index in range(len(layout.elements)):
        element = layout.elements[index]
        paths[index] = paths[element.parent] if index else 0
        if element.layout > markup.LABEL:
            paths[index] = mix(paths[index] + 1, lx.tag_of(element.node))
    for line in range(len(lines)):
        path = paths[layout.lines[line].element]
        slot = 2 * (path % SLOTS)
        if eldest[slot] != path:
            eldest[slot], eldest[slot + 1] = path, line
        lines[line, KIN] = eldest[slot + 1]


@inline
def squash(count: float, typical: float) -> float:
    """From 0 to 1, and a half for a typical count, so that no page is far beyond those seen."""
    root = np.sqrt(count / typical)
    return float(root / (root + 1))


@inline
def _measure(tree: Integers, totals: Any, node: int, own: Any, out: Floats) -> None:
    before, page = totals[tree[node, FIRST]], totals[len(totals) - 1]
    for count in range(_COUNTS):
        own[count] = totals[tree[node, END], count] - before[count]
    parent = tree[tree[node, PARENT]]
    around = totals[parent[END]], totals[parent[FIRST]]
    lines, words, prose = own[_LINES], own[_WORDS] + 1, page[_PROSE] + 1
    letters = words + (1 - _UNSPACED_WORDS) * own[_UNSPACED]
    measures = (
        2 * squash(words, 50) - 0.5,
        squash(lines, 10),
        2 * squash(words / lines, 10) - 0.5,
        lines / words,
        own[_LINK_BYTES] / (own[_BYTES] + 1),
        own[_LINK_LINES] / lines,
        own[_PROSE] / words,
        own[_NUMBERS] / letters,
        own[_CAPITALS] / letters,
        own[_UNSPACED] / letters,
        np.sqrt(own[_COMMAS] / (words + own[_COMMAS])),
        np.sqrt(own[_STOPS] / (words + own[_STOPS])),
        np.sqrt(own[_SYMBOLS] / (words + own[_SYMBOLS])),
        own[_SENTENCES] / lines,
        own[_IN_TITLE] / letters,
        np.sqrt(own[_IN_TITLE] / (page[_IN_TITLE] + 1)),
        own[_IN_SUMMARY] / letters,
        np.sqrt(own[_IN_SUMMARY] / (page[_IN_SUMMARY] + 1)),
        squash(own[_WIDGETS] / lines, 1),
        own[_REPEATS] / words,
        own[_REPEATED] / words,
        np.sqrt(own[_HEADINGS] / lines),
        np.sqrt(own[_PROSE] / prose),
        np.sqrt(words / (page[_WORDS] + 1)),
        words / (around[0][_WORDS] - around[1][_WORDS] + 1),
        before[_PROSE] / prose,
        before[_LINES] / page[_LINES],
        (before[_LINES] + lines) / page[_LINES],
        1.0 * (tree[node, FIRST] == parent[FIRST]),
        1.0 * (tree[node, END] == parent[END]),
        squash(prose, 500),
        squash(before[_HEADINGS], 4),
    )
    for index in range(MEASURES):
        out[index] = 2 * measures[index] - 0.5


@kernel
def describe(document: Document, layout: Layout) -> Features:
    """The layout must have at least one line."""
    elements, lines = len(layout.elements), len(layout.lines) - 1
    tree = np.empty((elements + lines, 5), np.int32)
    box_of = np.empty(elements, np.int32)
    boxes = _find_boxes(layout.elements, tree, box_of)
    tree = tree[: boxes + lines]

    seen = np.zeros(5 * SLOTS, np.uint32)
    counts = np.zeros((lines + 2, _COUNTS))
    tokens = np.empty(MAX_HEAD_TOKENS + elements * MAX_NAMES + lines * (_MAX_WORDS + 1), TOKEN)
    used = read_head(document.address, layout.keys, seen, tokens, 1)
    used = _count_lines(layout, seen, counts, tokens, used, boxes)
    used = _add_markup(layout, box_of, boxes, counts, tokens, used)
    _hang_lines(tree, boxes, counts)
    _find_kin(layout, tree[boxes:], np.empty(elements, np.uint32), seen[3 * SLOTS :])

    lengths = np.empty(lines, np.float32)
    for line in range(lines):
        lengths[line] = counts[line + 1, _WORDS]
        for count in range(_COUNTS):
            counts[line + 1, count] += counts[line, count]
    measures = np.empty((len(tree), MEASURES), np.float32)
    for node in range(len(tree)):
        _measure(tree, counts[: lines + 1], node, counts[lines + 1], measures[node])
    return Features(tree, measures, tokens[:used], lengths)
