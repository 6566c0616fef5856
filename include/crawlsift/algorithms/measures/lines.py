"""Reading one line: its tokens, its sentences, and what it starts and ends with."""

from typing import NamedTuple

import numpy as np

from crawlsift.algorithms.arrays import Numbers
from crawlsift.algorithms.characters import LETTER, UNSPACED, decode
from crawlsift.algorithms.compiled import Bytes, inline
from crawlsift.algorithms.measures.scripts import script_of
from crawlsift.algorithms.measures.tokens import WORD, fold, is_space, read_token

_IS_STOP = np.isin(np.arange(0x10000), [*map(ord, ".!?‼⁇⁈⁉。！？．｡։؟۔।॥።፧။។៕།᙮᠃")])


class Pieces(NamedTuple):
    """Room for the tokens, lines or paragraphs of one text."""

    digests: Numbers
    lengths: Numbers


class Line(NamedTuple):
    at: int
    """With `end`, where the line's bytes are."""
    end: int
    start: int
    """With `stop`, the same without the white space around them."""
    stop: int
    digest: int
    characters: int
    tokens: int
    lettered_tokens: int
    words: int
    word_characters: int
    runs: int
    """Stretches between spaces, which is what C4 calls words."""
    longest_run: int
    sentences: int
    has_stop: bool
    ellipses: int


@inline
def is_stop(point: int) -> bool:
    """Whether a character ends a sentence."""
    return bool(_IS_STOP[np.uint64(min(point, 0xFFFF))])


@inline
def last_character(data: Bytes, start: int, stop: int) -> int:
    at = stop - 1
    while at > start and data[at] & 0xC0 == 0x80:
        at -= 1
    return decode(data, at)[0] if at >= start else 0


@inline
def ends_in_ellipsis(data: Bytes, start: int, stop: int) -> bool:
    if stop - start >= 3 and data[stop - 3] == data[stop - 2] == data[stop - 1] == ord("."):
        return True
    return last_character(data, start, stop) == ord("…")


@inline
def read_line(data: Bytes, at: int, end: int, into: Pieces, offset: int, scripts: Numbers) -> Line:
    """Write the line's tokens `into` place from `offset` on, and count its words by script."""
    line_at = start = stop = at
    digest = characters = tokens = lettered = words = word_characters = 0
    runs = run = longest_run = sentences = ellipses = 0
    between_sentences, has_stop = True, False
    while at < end:
        first, after = decode(data, at)
        if is_space(first):
            at, characters, run = after, characters + 1, 0
            continue
        if not tokens:
            start = at
        at, token, length, kinds = read_token(data, at, end)
        into.digests[np.uint64(offset + tokens)] = token
        into.lengths[np.uint64(offset + tokens)] = length
        stop, digest = at, fold(digest, token)
        tokens += 1
        characters += length
        if kinds & UNSPACED:
            run = 0
        runs += run == 0
        run += length
        longest_run = max(longest_run, run)
        if kinds & WORD:
            words += 1
            word_characters += length
            lettered += kinds & LETTER
            scripts[np.uint64(script_of(first))] += kinds & LETTER
            sentences += between_sentences
            between_sentences = False
        elif length == 1 and is_stop(first):
            between_sentences = has_stop = True
        else:
            ellipses += length // 3 if first == ord(".") else first == ord("…")
    return Line(
        line_at, end, start, stop, digest, characters, tokens, lettered, words, word_characters,
        runs, longest_run, sentences, has_stop, ellipses,
    )  # fmt: skip
