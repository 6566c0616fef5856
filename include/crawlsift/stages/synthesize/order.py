"""What a synthesis was asked for, and the version of its source that this stood for."""

from typing import Self

from crawlsift.recipe.synthesis import SynthesisSettings
from crawlsift.stages.run import Output, Run
from crawlsift.steps.language import Language
from crawlsift.storage.files import Stored
from crawlsift.synthesis.prompts import Prompt


class Order(Stored):
    settings: SynthesisSettings
    prompt: Prompt
    source: str
    """Its folder."""
    blocks: list[list[Output]]
    """The files of documents that may be picked."""
    detector: Language | None
    """If the source was made without one."""

    @classmethod
    def of(cls, run: Run) -> Self:
        return run.load("order", cls)
