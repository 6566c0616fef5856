"""Whether an answer is fit to be a document."""

import re

import numpy as np
from pydantic import Field

from crawlsift.algorithms.arrays import Hashes
from crawlsift.algorithms.chatter import is_refusal
from crawlsift.algorithms.phrases import tokens_of
from crawlsift.algorithms.shingles import runs_of
from crawlsift.documents import UNDETERMINED
from crawlsift.errors import BadPageError
from crawlsift.settings import Settings, Share

_NUMBERING = re.compile(r"^[^\w\n]*[^\W\d]{0,10} ?\d+[.:)：、]", re.MULTILINE)
"""A loop often goes on counting its lines."""
_HAN_OR_KANA = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_QUESTION = re.compile(r"[?？؟]\W*$")


class Vetting(Settings):
    words: int = Field(10, ge=2, le=100)
    """The length of the runs that the next three count. Each Han character is a word."""
    max_repeats: Share | None = 0.35
    """The share of an answer's runs that repeat an earlier one. In Han, these are twice as long."""
    max_copied: Share | None = 0.7
    """The share of an answer's runs that are in its source."""
    max_prompt_quoted: Share | None = 0.25
    """The share of the template's runs that are in an answer."""
    max_questions: Share | None = 0.8
    """The share of its lines that ask a question, which small models leave unanswered."""
    same_language: bool = True
    """Reject an answer that is not in the language that was asked for."""

    def check(self, text: str, source: str, template: str, language: str, wanted: str) -> None:
        if not text:
            raise BadPageError("empty_answer")
        if is_refusal(text, source):
            raise BadPageError("refusal")
        # Ten Han characters are less than many a name, which good questions repeat.
        han = len(_HAN_OR_KANA.findall(text)) / max(len(tokens_of(text)), 1)
        if len(long := self._runs(text, 1 + min(han, 1))):
            _require("loop", 1 - len(np.unique(long)) / len(long), self.max_repeats)
        if len(runs := self._runs(text)):
            _require("copy_of_source", np.isin(runs, self._runs(source)).mean(), self.max_copied)
        if len(orders := self._runs(template)):
            _require("quotes_prompt", np.isin(orders, runs).mean(), self.max_prompt_quoted)
        # A line with a pair on it ends in the answer.
        asks = [bool(_QUESTION.search(line[-10:])) for line in text.splitlines() if line.strip()]
        _require(
            "only_questions", sum(asks) / len(asks) if len(asks) > 2 else 0, self.max_questions
        )
        if self.same_language and UNDETERMINED not in (language, wanted) and language != wanted:
            raise BadPageError("wrong_language")

    def _runs(self, text: str, stretch: float = 1) -> Hashes:
        return runs_of(tokens_of(_NUMBERING.sub("", text)), round(self.words * stretch))


def _require(reason: str, value: float, limit: float | None) -> None:
    if limit is not None and value > limit:
        raise BadPageError(reason, float(value), limit)
