"""The pass itself: each text is read line by line, counted, and written out as C4 leaves it."""

import secrets
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.characters import decode
from crawlsift.algorithms.compiled import Bytes, Texts, inline, kernel
from crawlsift.algorithms.measures import marks as mark
from crawlsift.algorithms.measures.cleaning import (
    Cleaning,
    copy_line,
    ends_a_sentence,
    is_technical,
)
from crawlsift.algorithms.measures.lines import (
    Line,
    Pieces,
    ends_in_ellipsis,
    is_stop,
    last_character,
    read_line,
)
from crawlsift.algorithms.measures.repeats import (
    LONGEST_GRAM,
    Groups,
    count_duplicates,
    count_echoes,
    count_grams,
)
from crawlsift.algorithms.measures.scripts import SCRIPTS
from crawlsift.algorithms.measures.tokens import fold

SHORT_LINE = 30
# Markup on show is wrapped into short lines. Markup that leaked into the text is not.
_LONG_CODE_LINE = 80
_BULLETS = (ord("•"), ord("-"))

_OF_WHOLE_TEXT = "all_characters technical_characters markup garbled lines_removed lines_left"
_OF_PROSE = """
    characters tokens lettered_tokens words word_characters token_characters hashes ellipses echoes
    lines empty_lines bullet_lines ellipsis_lines duplicate_lines duplicate_line_characters
    paragraphs duplicate_paragraphs duplicate_paragraph_characters
"""
_OF_KEPT_PROSE = """
    lorem_ipsum braces sentences kept_characters kept_tokens
    kept_lines lines_with_stop lines_ending_in_stop short_lines kept_duplicate_characters
"""
COUNTS = np.dtype(
    [
        *((name, np.int64) for name in f"{_OF_WHOLE_TEXT} {_OF_PROSE} {_OF_KEPT_PROSE}".split()),
        ("gram_characters", np.int64, (LONGEST_GRAM + 1,)),
        ("script_words", np.int64, (len(SCRIPTS),)),
    ]
)
"""What is counted in each text. Unless technical lines are spared, all of a text is prose.
An n-gram counts only if it repeats."""


class _Room(NamedTuple):
    """Working memory that the texts of a batch use in turn."""

    marks: Numbers
    tokens: Pieces
    lines: Pieces
    kept_lines: Pieces
    paragraphs: Pieces
    grams: Numbers
    starts: NDArray[np.int32]
    groups: Groups


def measure(
    column: pa.StringArray, cleaning: Cleaning, phrases: tuple[str, ...]
) -> tuple[NDArray[np.void], pa.StringArray]:
    """The `COUNTS` of each text, and the texts without the lines that cleaning removes."""
    texts = Texts.of(column)
    sizes = np.diff(texts.bounds)
    # Room for a token at every byte. Only the part that is written to takes up memory.
    most = int(sizes.max(initial=0)) + 1
    wide, narrow = np.empty((9, most), np.int64), np.empty((3, most), np.int32)
    slots = np.empty(4 * most, np.int32)
    room = _Room(
        marks=np.empty(mark.KINDS, np.int64),
        tokens=Pieces(*wide[0:2]),
        lines=Pieces(*wide[2:4]),
        kept_lines=Pieces(*wide[4:6]),
        paragraphs=Pieces(*wide[6:8]),
        grams=wide[8],
        starts=narrow[0],
        groups=Groups(slots, narrow[1], narrow[2], salt=secrets.randbits(63) | 1),
    )
    counts = np.zeros(len(column), COUNTS)
    cleaned = Texts(np.empty(sizes.sum() + 1, np.uint8), np.zeros(len(column) + 1, np.int32))
    _measure(texts, cleaning, mark.marks_with(phrases), room, counts, cleaned)
    return counts, cleaned.to_arrow()


@inline
def _count_line(line: Line, has_newline: bool, is_spared: bool, room: _Room, counts: Any) -> None:
    characters = line.characters + has_newline
    counts.all_characters += characters
    counts.technical_characters += characters * is_spared
    counts.characters += characters * (not is_spared)
    counts.empty_lines += has_newline and not line.characters
    counts.garbled += room.marks[mark.GARBLED]
    if not is_spared or line.characters > _LONG_CODE_LINE:
        counts.markup += room.marks[mark.MARKUP]


@inline
def _count_prose(data: Bytes, line: Line, opens_paragraph: bool, room: _Room, counts: Any) -> None:
    room.lines.digests[counts.lines] = line.digest
    room.lines.lengths[counts.lines] = line.characters
    counts.lines += 1
    digests, lengths = room.paragraphs
    if opens_paragraph:
        digests[counts.paragraphs], lengths[counts.paragraphs] = 0, -1
        counts.paragraphs += 1
    digests[counts.paragraphs - 1] = fold(digests[counts.paragraphs - 1], line.digest)
    lengths[counts.paragraphs - 1] += line.characters + 1

    counts.tokens += line.tokens
    counts.lettered_tokens += line.lettered_tokens
    counts.words += line.words
    counts.word_characters += line.word_characters
    counts.hashes += room.marks[mark.HASH]
    counts.ellipses += line.ellipses
    counts.bullet_lines += decode(data, line.start)[0] in _BULLETS
    counts.ellipsis_lines += ends_in_ellipsis(data, line.start, line.stop)


@inline
def _count_kept_prose(line: Line, characters: int, last: int, room: _Room, counts: Any) -> None:
    room.kept_lines.digests[counts.kept_lines] = line.digest
    room.kept_lines.lengths[counts.kept_lines] = characters
    counts.kept_lines += 1
    counts.kept_characters += characters
    counts.kept_tokens += line.tokens
    counts.sentences += max(line.sentences, 1)
    counts.lines_ending_in_stop += is_stop(last)
    counts.lines_with_stop += line.has_stop
    counts.short_lines += characters <= SHORT_LINE


@inline
def _count_repeats(room: _Room, counts: Any) -> None:
    groups = room.groups
    counts.duplicate_lines, counts.duplicate_line_characters = count_duplicates(
        room.lines, counts.lines, groups
    )
    counts.duplicate_paragraphs, counts.duplicate_paragraph_characters = count_duplicates(
        room.paragraphs, counts.paragraphs, groups
    )
    _, counts.kept_duplicate_characters = count_duplicates(
        room.kept_lines, counts.kept_lines, groups
    )
    counts.echoes, counts.token_characters = count_echoes(room.tokens, counts.tokens, groups)
    count_grams(room.tokens, counts.tokens, room.grams, room.starts, groups, counts.gram_characters)


@inline
def _clean(
    data: Bytes, line: Line, cleaning: Cleaning, out: Bytes, to: int, room: _Room, counts: Any
) -> int:
    """Write a line of prose to `out[to:]` as C4 edits it. Returns its end, or -1 to remove it."""
    start, stop = (line.start, line.stop) if cleaning.strip_lines else (line.at, line.end)
    has_citations = cleaning.remove_citations and room.marks[mark.BRACKET] > 0
    end = copy_line(data, start, stop, out, to, has_citations)
    text_end = end - (stop - line.stop)
    if line.runs < cleaning.min_line_words:
        return -1
    if cleaning.require_stop and not ends_a_sentence(out, to, text_end):
        return -1
    counts.lorem_ipsum += room.marks[mark.LOREM_IPSUM]
    if room.marks[mark.PHRASE]:
        return -1
    counts.braces += room.marks[mark.BRACE]
    if line.tokens:
        characters = line.characters - (line.end - line.at) + (end - to)
        _count_kept_prose(line, characters, last_character(out, to, text_end), room, counts)
    return end


@kernel
def _measure(
    texts: Texts, cleaning: Cleaning, marks: mark.Marks, room: _Room, table: Any, cleaned: Texts
) -> None:
    data, out, to = texts.data, cleaned.data, 0
    for row in range(len(table)):
        counts, opens_paragraph = table[row], True
        at, text_end = int(np.int64(texts.bounds[row])), texts.bounds[row + 1]
        while at <= text_end:
            end = mark.count_marks(marks, data, at, text_end, room.marks)
            line = read_line(data, at, end, room.tokens, counts.tokens, counts.script_words)
            is_spared = cleaning.spare_technical_lines and is_technical(data, line, room.marks)
            _count_line(line, end < text_end, is_spared, room, counts)
            if at == end:
                opens_paragraph = True
            elif not is_spared:
                _count_prose(data, line, opens_paragraph, room, counts)
                opens_paragraph = False

            if line.longest_run > cleaning.max_word_length:
                written = -1
            elif is_spared:
                written = copy_line(data, at, end, out, to, False)
            else:
                written = _clean(data, line, cleaning, out, to, room, counts)
            if written >= 0:
                out[written], to = ord("\n"), written + 1
            if line.tokens:
                counts.lines_left += written >= 0
                counts.lines_removed += written < 0
            at = end + 1
        _count_repeats(room, counts)
        # The last line has no newline after it.
        to = cleaned.bounds[row + 1] = max(to - 1, cleaned.bounds[row])
