"""What becomes of one line: whether it is prose, and C4's edits to it."""

from typing import NamedTuple

import numpy as np

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.compiled import Bytes, inline
from crawlsift.algorithms.measures.lines import Line, ends_in_ellipsis, is_stop, last_character
from crawlsift.algorithms.measures.marks import CELL, CODE

_NOTES = tuple(np.frombuffer(note, np.uint8) for note in (b"[edit]", b"[citation needed]"))
_QUOTES = tuple(map(ord, "\"'”’」』"))
_CHARACTERS_PER_CODE_MARK = 50


class Cleaning(NamedTuple):
    spare_technical_lines: bool
    strip_lines: bool
    remove_citations: bool
    require_stop: bool
    min_line_words: int
    max_word_length: int


@inline
def is_technical(data: Bytes, line: Line, marks: Numbers) -> bool:
    """Whether a line looks like code, a formula, a table row or mere padding."""
    if not line.tokens:
        return line.characters > 0
    # Prose is indented too, and holds formulas and names from code, but it has sentences of words.
    if line.has_stop and line.words >= 5 and line.lettered_tokens >= 0.7 * line.tokens:
        return False
    return has_code_or_cells(marks, line.characters) or bool(
        line.start - line.at >= 2 and data[line.at] == ord(" ") and data[line.start] < 0x80
    )


@inline
def has_code_or_cells(marks: Numbers, length: int) -> bool:
    return bool(marks[CODE] * _CHARACTERS_PER_CODE_MARK >= length or marks[CELL] > 0)


@inline
def ends_a_sentence(data: Bytes, start: int, stop: int) -> bool:
    last = last_character(data, start, stop)
    return (is_stop(last) or last in _QUOTES) and not ends_in_ellipsis(data, start, stop)


@inline
def has_at(data: Bytes, at: int, stop: int, string: Bytes) -> bool:
    matched = 0
    while matched < min(len(string), stop - at) and data[at + matched] == string[matched]:
        matched += 1
    return matched == len(string)


@inline
def _citation_length(data: Bytes, at: int, stop: int) -> int:
    for note in _NOTES:
        if has_at(data, at, stop, note):
            return len(note)
    end = at + 1
    while end < stop and ord("0") <= data[end] <= ord("9"):
        end += 1
    return end + 1 - at if end < stop and data[end] == ord("]") else 0


@inline
def copy_line(data: Bytes, at: int, stop: int, out: Bytes, to: int, skip_citations: bool) -> int:
    """Copy `data[at:stop]` to `out[to:]`, and return where it ends there."""
    if not skip_citations:
        for index in range(stop - at):
            out[np.uint64(to + index)] = data[np.uint64(at + index)]
        return to + stop - at
    while at < stop:
        length = _citation_length(data, at, stop) if data[at] == ord("[") else 0
        if length:
            at += length
        else:
            out[to] = data[at]
            at, to = at + 1, to + 1
    return to
