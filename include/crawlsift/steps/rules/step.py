"""The step that measures a batch once and holds each text to the limits of its language."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.algorithms.measures.cleaning import Cleaning
from crawlsift.algorithms.measures.measure import measure
from crawlsift.algorithms.measures.scripts import SCRIPTS
from crawlsift.algorithms.measures.stop_words import count_stop_words
from crawlsift.formats.conversations import are_conversations
from crawlsift.steps.language_codes import iso_code
from crawlsift.steps.rules.groups import C4, Counts, FineWeb, Gopher, Noise, Repetition
from crawlsift.steps.rules.languages import Norms, norms_of
from crawlsift.steps.step import Outcome, Rejection, Step

_NO_CLEANING = C4(max_word_length=None, line_phrases=None)
_MOST_REPEATED_IN_CONVERSATION = 0.6
"""An answer may give back all that it was asked to correct, but not again and again."""


class Rules(Step):
    """A number holds for every language, `auto` follows the language, `off` turns a rule off."""

    purpose = "quality"

    spare_technical_lines: bool = True
    """Keep code, formulas and table rows as they are, and judge a page by the rest."""
    noise: Noise | None = Noise()
    gopher: Gopher | None = Gopher()
    repetition: Repetition | None = Repetition()
    c4: C4 | None = C4()
    fineweb: FineWeb | None = FineWeb()

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        c4 = self.c4 or _NO_CLEANING
        cleaning = Cleaning(
            self.spare_technical_lines,
            c4.strip_lines,
            c4.remove_citations,
            c4.require_terminal_punctuation,
            c4.min_line_words or 0,
            sys.maxsize if c4.max_word_length is None else c4.max_word_length,
        )
        counts, cleaned = measure(documents["text"], cleaning, c4.line_phrases or ())

        scripts = [SCRIPTS[index] for index in counts["script_words"].argmax(axis=1)]
        keys = list(zip(documents["language"].to_pylist(), scripts, strict=True))
        places = {key: place for place, key in enumerate(dict.fromkeys(keys))}
        norms = [norms_of(iso_code(language or ""), script) for language, script in places]
        chosen = np.array([places[key] for key in keys], np.intp)
        outcome = Outcome(
            {"text": cleaned},
            [
                *self._apply_limits(counts, norms, chosen),
                *self._require_stop_words(documents["text"], norms, chosen),
                Rejection("no_text_left", counts["lines_left"] == 0),
            ],
            {"lines_removed": counts["lines_removed"]},
        )
        spared = are_conversations(documents)
        return _sparing(outcome, spared, documents["text"]) if spared.any() else outcome

    def _apply_limits(
        self, counts: Counts, norms: Sequence[Norms], chosen: NDArray[np.intp]
    ) -> Iterator[Rejection]:
        for group in (self.noise, self.gopher, self.repetition, self.c4, self.fineweb):
            for setting, reason, values in group.checks(counts) if group else ():
                if (limit := getattr(group, setting)) is None:
                    continue
                if limit == "auto":
                    limit = np.array([each.limits[setting] for each in norms])[chosen]
                fails = values < limit if setting.startswith("min_") else values > limit
                yield Rejection(reason, fails, values, limit)

    def _require_stop_words(
        self, texts: pa.StringArray, norms: Sequence[Norms], chosen: NDArray[np.intp]
    ) -> Iterator[Rejection]:
        if self.gopher and (least := self.gopher.min_stop_words):
            given = self.gopher.stop_words
            lists = [each.stop_words if given == "auto" else given for each in norms]
            found = count_stop_words(texts, lists, chosen, least)
            are_known = np.array([bool(words) for words in lists], np.bool_)[chosen]
            yield Rejection("too_few_stop_words", are_known & (found < least), found, least)


def _sparing(outcome: Outcome, spared: NDArray[np.bool_], texts: pa.StringArray) -> Outcome:
    """A conversation is not laid out as a page is. Only garbled text and loops count against it."""

    def eased(rule: Rejection) -> Rejection:
        if rule.reason == "garbled_encoding":
            return rule
        if rule.reason == "duplicate_10_grams" and not (rule.value is None or rule.limit is None):
            limit = np.maximum(rule.limit, spared * _MOST_REPEATED_IN_CONVERSATION)
            return replace(rule, rows=rule.value > limit, limit=limit)
        return replace(rule, rows=rule.rows & ~spared)

    return Outcome(
        {"text": pc.if_else(spared, texts, outcome.columns["text"])},
        list(map(eased, outcome.rejections)),
        {name: counts * ~spared for name, counts in outcome.tallies.items()},
    )
