"""A release's `manifest.json`: what it holds, what it was made from, and how."""

from collections import Counter
from typing import Any

from crawlsift.storage.files import File, Stored

FORMAT = 1
"""The version of a release's layout, pointer and manifest."""

REPORT = "validation/index.html"


class Input(Stored):
    address: str
    pages: int
    cut_off: bool
    """The file ended in the middle of a record."""


class StageCounts(Stored):
    stage: str
    received: int
    rejected: dict[str, int]
    """By reason, the commonest first."""
    kept: int
    tallies: dict[str, int]


class Check(Stored):
    name: str
    expectation: str
    """Its type in Great Expectations."""
    description: str
    observed: int | float | None
    success: bool

    def __str__(self) -> str:
        found = "" if self.observed is None else f" Found: {self.observed:,.10g}."
        return f"{self.name} ({self.expectation}): {self.description}{found}"


class Validation(Stored):
    success: bool
    checks: list[Check]


class ReleaseManifest(Stored):
    format: int = FORMAT
    name: str
    pages: int
    documents: int
    rejected: int
    stages: list[StageCounts]
    validation: Validation
    # Plain data, so that a release still opens after the settings have changed.
    recipe: dict[str, Any]
    models: dict[str, str]
    index: dict[str, int | str] | None
    """What the files in `index/` were made with; None if there are none."""
    deduplicated_against: list[str]
    """The folders of earlier releases, from the top of the store."""
    files: list[File]
    """Their keys are relative to the manifest."""
    inputs: list[Input]

    def files_in(self, folder: str) -> list[File]:
        return [file for file in self.files if file.key.startswith(f"{folder}/")]

    def languages(self) -> dict[str, int]:
        """Documents in each folder of `data/`, the largest first."""
        counts: Counter[str] = Counter()
        for file in self.files_in("data"):
            counts[file.key.split("/")[1]] += file.rows
        return dict(counts.most_common())
