"""The rules, in groups: each one's limit, the reason it gives, and what it holds to the limit."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from crawlsift.settings import Settings, Share

Auto = Literal["auto"]
"""The limit of each document's own language."""
Phrases = tuple[Annotated[str, Field(min_length=1)], ...]
Counts = NDArray[np.void]
Checks = Iterator[tuple[str, str, NDArray[Any]]]
"""For each rule: the name of its `min_` or `max_` setting, its reason and the measured values."""


def _per(counts: Counts, part: str, whole: str) -> NDArray[np.float64]:
    return np.asarray(counts[part] / np.maximum(counts[whole], 1))


class Noise(Settings):
    """Text that was damaged on its way here, or is hardly prose at all."""

    max_garbled: Share | None = 0.002
    """Traces of a wrong encoding, per character."""
    max_markup: Share | None = 0.004
    """Leftover tags and entities outside short lines of code, per character."""
    max_technical: Share | None = 0.9
    """The share of characters in spared lines: code, formulas and table rows."""
    max_echoes: Share | Auto | None = "auto"
    """The share of token characters in tokens that are among the 100 before them."""
    max_sentence_words: NonNegativeFloat | Auto | None = "auto"
    """The mean length of a sentence, in words."""

    def checks(self, counts: Counts) -> Checks:
        yield "max_garbled", "garbled_encoding", _per(counts, "garbled", "all_characters")
        yield "max_markup", "leftover_markup", _per(counts, "markup", "all_characters")
        technical = _per(counts, "technical_characters", "all_characters")
        yield "max_technical", "too_little_prose", technical
        yield "max_echoes", "keyword_stuffing", _per(counts, "echoes", "token_characters")
        yield "max_sentence_words", "sentences_too_long", _per(counts, "words", "sentences")


class Gopher(Settings):
    """Gopher's quality rules (Rae et al. 2021, appendix A)."""

    min_words: NonNegativeInt | None = 50
    max_words: NonNegativeInt | None = 100_000
    min_mean_word_length: NonNegativeFloat | Auto | None = "auto"
    max_mean_word_length: NonNegativeFloat | Auto | None = "auto"
    max_hashes: NonNegativeFloat | None = 0.1
    """`#` signs per token."""
    max_ellipses: NonNegativeFloat | None = 0.1
    """Ellipses per token."""
    max_bullet_lines: Share | None = 0.9
    max_ellipsis_lines: Share | None = 0.3
    """The share of lines that end in an ellipsis."""
    min_lettered_tokens: Share | Auto | None = "auto"
    """The share of tokens that hold a letter. Numbers and punctuation are tokens too."""
    min_stop_words: NonNegativeInt | None = 2
    """Different stop words. Not asked of a language whose stop words are not known."""
    stop_words: Phrases | Auto = "auto"

    def checks(self, counts: Counts) -> Checks:
        yield "min_words", "too_few_words", counts["words"]
        yield "max_words", "too_many_words", counts["words"]
        word_length = _per(counts, "word_characters", "words")
        yield "min_mean_word_length", "words_too_short", word_length
        yield "max_mean_word_length", "words_too_long", word_length
        yield "max_hashes", "too_many_hashes", _per(counts, "hashes", "tokens")
        yield "max_ellipses", "too_many_ellipses", _per(counts, "ellipses", "tokens")
        lines = np.maximum(counts["lines"] + counts["empty_lines"], 1)
        yield "max_bullet_lines", "too_many_bullet_lines", counts["bullet_lines"] / lines
        yield "max_ellipsis_lines", "too_many_ellipsis_lines", counts["ellipsis_lines"] / lines
        yield "min_lettered_tokens", "too_few_letters", _per(counts, "lettered_tokens", "tokens")


class Repetition(Settings):
    """Gopher's repetition rules. The limits on n-grams are shares of the text's characters."""

    max_duplicate_paragraphs: Share | None = 0.5
    max_duplicate_paragraph_characters: Share | None = 0.2
    max_duplicate_lines: Share | Auto | None = "auto"
    max_duplicate_line_characters: Share | None = 0.2
    max_top_2_gram: Share | Auto | None = "auto"
    max_top_3_gram: Share | Auto | None = "auto"
    max_top_4_gram: Share | Auto | None = "auto"
    max_duplicate_5_grams: Share | Auto | None = "auto"
    max_duplicate_6_grams: Share | Auto | None = "auto"
    max_duplicate_7_grams: Share | Auto | None = "auto"
    max_duplicate_8_grams: Share | Auto | None = "auto"
    max_duplicate_9_grams: Share | Auto | None = "auto"
    max_duplicate_10_grams: Share | Auto | None = "auto"

    def checks(self, counts: Counts) -> Checks:
        for name, whole in (
            ("duplicate_paragraphs", "paragraphs"),
            ("duplicate_paragraph_characters", "characters"),
            ("duplicate_lines", "lines"),
            ("duplicate_line_characters", "characters"),
        ):
            yield f"max_{name}", name, _per(counts, name, whole)
        shares = counts["gram_characters"].T / np.maximum(counts["characters"], 1)
        for n in range(2, 11):
            name = f"top_{n}_gram" if n <= 4 else f"duplicate_{n}_grams"
            yield f"max_{name}", name, shares[n]


class C4(Settings):
    """C4's rules (Raffel et al. 2020). The defaults leave headings, lists and code whole."""

    max_word_length: NonNegativeInt | None = 1000
    """Remove lines with a longer word."""
    min_line_words: NonNegativeInt | None = None
    """Remove lines with fewer words."""
    require_terminal_punctuation: bool = False
    """Remove lines that do not end as a sentence does."""
    line_phrases: Phrases | None = (
        "enable javascript",
        "javascript is disabled",
        "javascript must be enabled",
        "site uses cookies",
        "we use cookies",
        "启用javascript",
        "网站使用cookie",
    )
    """Remove lines with one of these. ASCII letters match in either case."""
    remove_citations: bool = False
    """Remove `[1]`, `[edit]` and `[citation needed]`."""
    strip_lines: bool = False
    """Remove the white space around each line."""
    max_lorem_ipsum: NonNegativeInt | None = 0
    max_curly_brackets: NonNegativeInt | None = None
    min_sentences: NonNegativeInt | None = 1

    def checks(self, counts: Counts) -> Checks:
        yield "max_lorem_ipsum", "lorem_ipsum", counts["lorem_ipsum"]
        yield "max_curly_brackets", "curly_brackets", counts["braces"]
        yield "min_sentences", "too_few_sentences", counts["sentences"]


class FineWeb(Settings):
    """FineWeb's rules (Penedo et al. 2024), on the lines that C4 leaves."""

    min_punctuated_lines: Share | Auto | None = "auto"
    """The share of lines in which a sentence ends."""
    only_final_punctuation: bool = False
    """Count a line as punctuated only by its last character, as FineWeb does."""
    max_short_lines: Share | None = None
    """The share of lines with 30 characters or fewer."""
    max_repeated_characters: Share | None = 0.1
    """The share of characters in lines that repeat an earlier line."""
    max_newlines_per_token: NonNegativeFloat | Auto | None = "auto"

    def checks(self, counts: Counts) -> Checks:
        lines = "lines_ending_in_stop" if self.only_final_punctuation else "lines_with_stop"
        punctuated = _per(counts, lines, "kept_lines")
        yield "min_punctuated_lines", "too_few_punctuated_lines", punctuated
        yield "max_short_lines", "too_many_short_lines", _per(counts, "short_lines", "kept_lines")
        repeated = _per(counts, "kept_duplicate_characters", "kept_characters")
        yield "max_repeated_characters", "repeated_lines", repeated
        newlines = (counts["kept_lines"] - 1) / np.maximum(counts["kept_tokens"], 1)
        yield "max_newlines_per_token", "too_many_newlines", newlines
