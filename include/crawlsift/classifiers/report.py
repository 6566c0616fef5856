"""What is stored beside a model: what it was made from, and how well it does."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from crawlsift.storage.files import Stored

FORMAT = 1
THRESHOLD = 0.5


class Accuracy(Stored):
    """In finding the good passages among those held out, of which half are good."""

    training_passages: int
    held_out_passages: int
    precision: float
    recall: float

    @classmethod
    def of(cls, training_passages: int, good: Sequence[float], crawl: Sequence[float]) -> Self:
        right, wrong = (sum(score >= THRESHOLD for score in side) for side in (good, crawl))
        return cls(
            training_passages=training_passages,
            held_out_passages=len(good) + len(crawl),
            precision=right / max(right + wrong, 1),
            recall=right / len(good),
        )


class Report(Stored):
    format: int = FORMAT
    sha256: str
    size: int
    good: list[str]
    crawl: list[str]
    """Files, or a release's name and version."""
    fasttext: dict[str, Any]
    """Its settings, with the seed."""
    threshold: float = THRESHOLD
    overall: Accuracy
    languages: dict[str, Accuracy]
    left_out: list[str]
    """Languages of the good text that had too little on one side or the other."""


class Classifier(NamedTuple):
    """A trained model in a store."""

    address: str
    report_address: str
    report: Report
