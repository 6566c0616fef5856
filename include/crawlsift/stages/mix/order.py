"""What a mix was asked for, and the releases that this stood for when it started."""

from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.recipe.mix import Mix
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.stages.run import Output, Run
from crawlsift.steps.minhash import MinHash
from crawlsift.steps.pii import Pii
from crawlsift.storage.files import File, Stored
from crawlsift.storage.store import Store


class SourceBlock(Stored):
    release: str
    documents: list[Output]
    index: Output | None


class SourceRelease(Stored):
    name: str
    folder: str
    documents: int
    rewrites: str | None
    """If it is synthetic, the name of its source."""


class Counting(Stored):
    """A tokenizer, kept in the store so that every worker counts with the same."""

    name: str
    definition: File
    end_of_text: str

    def open(self, store: Store) -> Tokenizer:
        return Tokenizer(self.name, self.definition.read(store), self.end_of_text)


def token_counts(texts: pa.StringArray, tokenizer: Tokenizer | None) -> NDArray[np.int64]:
    """With each text's end-of-text token, as in an export."""
    if tokenizer:
        return tokenizer.encode(texts).lengths
    sizes = np.array(pc.binary_length(texts), np.int64)
    return 1 + -(-sizes // BYTES_PER_TOKEN)


class Order(Stored):
    mix: Mix
    releases: list[SourceRelease]
    blocks: list[SourceBlock]
    counting: Counting | None = None
    is_deduplicated: bool
    """Across the releases. Each has been within itself."""
    minhash: MinHash | None
    scores: list[str]
    """The columns that any release has beyond those of every document."""
    pii: Pii | None
    """The kinds of detail that any release masks."""
    standards: dict[str, object]
    """The part of a recipe that the result is validated by."""

    def rewritten(self) -> dict[str, str]:
        """The source of each synthetic release."""
        return {each.name: each.rewrites for each in self.releases if each.rewrites}

    @classmethod
    def of(cls, run: Run) -> Self:
        return run.load("order", cls)
