"""The settings of near-duplicate detection."""

from typing import Literal, Self

from pydantic import Field, model_validator

from crawlsift.algorithms.bands import NIBBLES_PER_WORD, bands_for
from crawlsift.algorithms.shingles import CHARACTERS, WORDS
from crawlsift.settings import Settings

INDEX_FORMAT = 1
"""Releases keep their indexes, so raise this with any change to how texts are hashed."""


class MinHash(Settings):
    threshold: float = Field(0.8, gt=0, le=1)
    """The Jaccard similarity of shingles from which two documents are duplicates."""
    permutations: int = Field(128, gt=0, le=1024, multiple_of=NIBBLES_PER_WORD)
    """The length of a signature. Longer ones estimate similarity more closely."""
    bands: int | None = Field(None, gt=0)
    """How many bands a signature is cut into. By default it follows from the threshold."""
    shingle: int = Field(5, gt=0, le=100)
    """Tokens in a shingle."""
    unit: Literal["word", "character"] = "word"
    """What a token is. Each Han, kana or Thai character counts as a word."""

    @property
    def token_kinds(self) -> int:
        return WORDS if self.unit == "word" else CHARACTERS

    @property
    def band_count(self) -> int:
        return self.bands or bands_for(self.threshold, self.permutations)

    def index(self) -> dict[str, int | str]:
        return self.model_dump(exclude={"threshold"}) | {"bands": self.band_count}

    @model_validator(mode="after")
    def _bands_fit(self) -> Self:
        if self.band_count > self.permutations:
            raise ValueError("there cannot be more bands than permutations")
        return self
