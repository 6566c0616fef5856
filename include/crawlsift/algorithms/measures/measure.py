"""The pass itself: each text is read line by line, counted, and written out as C4 leaves it."""

import secrets
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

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
    count_grams,
)
from crawlsift.algorithms.measures.scripts import SCRIPTS
from crawlsift.algorithms.measures.tokens import fold

SHORT_LINE = 30
_BULLETS = (ord("•"), ord("-"))

_OF_WHOLE_TEXT = "all_characters technical_characters markup garbled removed_lines"
_OF_PROSE = """
    characters tokens lettered_tokens words word_characters hashes ellipses
    lines blank_lines bullet_lines ellipsis_lines duplicate_lines duplicate_line_characters
    paragraphs duplicate_paragraphs duplicate_paragraph_characters
"""
_OF_KEPT_PROSE = """
    lorem_ipsum braces sentences kept_characters kept_tokens
    kept_lines punctuated_lines short_lines kept_duplicate_characters
"""
COUNTS = np.dtype(
    [
        *((name, np.int64) for name in f"{_OF_WHOLE_TEXT} {_OF_PROSE} {_OF_KEPT_PROSE}".split()),
        ("gram_characters", np.int64, (LONGEST_GRAM + 1,)),
        ("script_words", np.int64, (len(SCRIPTS),)),
    ]
)
"""What is counted in each text. Unless technical lines are spared, all of a text is prose."""


class _Room(NamedTuple):
    """Working memory that the texts of a batch use in turn."""

    marks: NDArray[np.int64]
    tokens: Pieces
    lines: Pieces
    kept_lines: Pieces
    paragraphs: Pieces
    grams: NDArray[np.int64]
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
    room = _Room(
        np.empty(mark.KINDS, np.int64),
        *(Pieces(wide[row], wide[row + 1]) for row in range(0, 8, 2)),
        wide[8],
        narrow[0],
        Groups(np.empty(4 * most, np.int32), narrow[1], narrow[2], secrets.randbits(63) | 1),
    )
    counts = np.zeros(len(column), COUNTS)
    cleaned = Texts(np.empty(sizes.sum() + 1, np.uint8), np.zeros(len(column) + 1, np.int32))
    _measure(texts, cleaning, mark.marks_with(phrases), room, counts, cleaned)
    return counts, cleaned.to_arrow()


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
    counts.ellipses += room.marks[mark.ELLIPSIS]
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
    counts.punctuated_lines += is_stop(last)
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
    count_grams(room.tokens, counts.tokens, room.grams, room.starts, groups, counts.gram_characters)


@kernel
def _measure(
    texts: Texts, cleaning: Cleaning, marks: mark.Marks, room: _Room, table: Any, cleaned: Texts
) -> None:
    data, out, found, to = texts.data, cleaned.data, room.marks, 0
    for row in range(len(table)):
        counts, at, end = table[row], texts.bounds[row] + 0, texts.bounds[row + 1] + 0
        opens_paragraph = True
        while at <= end:
            stop = mark.count_marks(marks, data, at, end, found)
            line = read_line(data, at, stop, room.tokens, counts.tokens, counts.script_words)
            is_blank = line.tokens == 0
            is_spared = (
                cleaning.spare_technical_lines
                and not is_blank
                and is_technical(data, at, line, found)
            )
            is_prose = not (is_blank or is_spared)
            counts.all_characters += line.characters + (stop < end)
            counts.technical_characters += is_spared * (line.characters + (stop < end))
            counts.garbled += found[mark.GARBLED]
            counts.markup += found[mark.MARKUP] * (line.start == at)
            counts.blank_lines += is_blank and at < end
            if is_prose:
                _count_prose(data, line, opens_paragraph, room, counts)
            opens_paragraph = is_blank or (opens_paragraph and is_spared)

            strips = cleaning.strip_lines and not is_spared
            first, last = (line.start, line.stop) if strips else (at, stop)
            has_citations = cleaning.remove_citations and is_prose and found[mark.BRACKET] > 0
            written = copy_line(data, first, last, out, to, has_citations)
            text_end = written - (last - line.stop)
            keeps = line.longest_run <= cleaning.max_word_length
            if not is_spared:
                keeps &= line.runs >= cleaning.min_line_words
                keeps &= not cleaning.require_stop or ends_a_sentence(out, to, text_end)
                counts.lorem_ipsum += keeps * found[mark.LOREM_IPSUM]
                keeps &= found[mark.PHRASE] == 0
                counts.braces += keeps * found[mark.BRACE]
            if keeps and is_prose:
                characters = line.characters - (stop - at) + (written - to)
                ending = last_character(out, to, text_end)
                _count_kept_prose(line, characters, ending, room, counts)
            if keeps:
                out[written] = ord("\n")
                to = written + 1
            counts.removed_lines += not (keeps or is_blank)
            at = stop + 1
        counts.characters = counts.all_characters - counts.technical_characters
        _count_repeats(room, counts)
        # The last line has no newline after it.
        to = cleaned.bounds[row + 1] = max(to - 1, cleaned.bounds[row])
