"""Where a synthetic release's text came from. Its manifest keeps this beside the settings."""

from typing import Any, Self

from crawlsift.releases.manifest import Origin
from crawlsift.storage.files import Stored

SYNTHETIC_TOKENS = "synthetic_tokens"
"""A mix's tally of those in its training split."""
_KEY = "lineage"


class Lineage(Stored):
    source: str
    documents: int
    """Of the source, that were chosen. The manifest's `pages` are their pieces."""
    model: str
    style: str
    template: str
    prompt_digest: str
    answers: str
    """Their folder in the store."""

    @classmethod
    def of(cls, origin: Origin) -> Self | None:
        return cls.model_validate(origin.recipe[_KEY]) if _KEY in origin.recipe else None

    def added_to(self, recipe: dict[str, Any]) -> dict[str, Any]:
        return {_KEY: self.model_dump(), **recipe}


def synthetic_share(origin: Origin) -> float | None:
    """Of a mix's training tokens as drawn. None unless it has a synthetic source."""
    counts = [s.tallies[SYNTHETIC_TOKENS] for s in origin.stages if SYNTHETIC_TOKENS in s.tallies]
    return counts[0] / origin.mix.tokens if counts and origin.mix else None
