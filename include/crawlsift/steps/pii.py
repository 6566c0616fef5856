"""Mask personal details, or reject the documents that hold them."""

from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import Field, field_validator

from crawlsift.algorithms.pii.masking import TEXT_RULES, Masker
from crawlsift.algorithms.pii.rule import KINDS, MASKS, Kind
from crawlsift.algorithms.pii.urls import URL_RULES, UrlMasker
from crawlsift.steps.step import Outcome, Rejection, Step


class Pii(Step):
    """Replaces each detail in `text` by its kind's mask, such as `[EMAIL]`."""

    kinds: tuple[Kind, ...] = Field(default=KINDS, min_length=1)
    """The kinds of detail to look for."""
    action: Literal["mask", "reject"] = "mask"
    """What to do with a document that holds one."""

    @field_validator("kinds", mode="before")
    @classmethod
    def _read_kinds(cls, typed: object) -> object:
        return typed.replace(",", " ").split() if isinstance(typed, str) else typed

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        if self.action == "reject":
            counts = self.count(documents["text"])
            return Outcome(rejections=[Rejection("personal_details", counts > 0, counts, 0)])
        texts, tallies = _text_masker(self.kinds).mask(documents["text"])
        nothing_left = pc.is_in(texts, pa.array(MASKS.values()))
        return Outcome(
            columns={"text": texts},
            rejections=[Rejection("only_personal_details", np.array(nothing_left))],
            tallies={f"masked_{kind}": tallies[kind] for kind in self.kinds},
        )

    def count(self, texts: pa.StringArray) -> NDArray[np.int64]:
        """The unmasked details in each row: none in anything that `mask` returned."""
        counts = np.zeros(len(texts), np.int64)
        for row, details in _text_masker(self.kinds).find(texts).items():
            counts[row] = len(details)
        return counts

    def mask(self, texts: pa.StringArray) -> pa.StringArray:
        return _text_masker(self.kinds).mask(texts)[0]

    def mask_urls(self, urls: pa.StringArray) -> pa.StringArray:
        """Hosts and page ids stay. Masks are percent-encoded, so that the URL still parses."""
        return _url_masker(self.kinds).mask(urls)[0]


@cache
def _text_masker(kinds: tuple[Kind, ...]) -> Masker:
    return Masker(rule for rule in TEXT_RULES if rule.kind in kinds)


@cache
def _url_masker(kinds: tuple[Kind, ...]) -> Masker:
    return UrlMasker(rule for rule in URL_RULES if rule.kind in kinds)
