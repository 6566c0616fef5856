"""A release's `manifest.json`: what it holds, what it was made from, and how."""

from collections import Counter
from typing import Any

from crawlsift.storage.files import File, Stored
from crawlsift.storage.versioned import Versioned

FORMAT = 1
"""The version of a release's files and pointer, its lookup's keys, and the store's takedowns."""

MANIFEST = "manifest.json"
REPORT = "validation/index.html"
TAKEDOWNS = "takedowns.json"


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


class MixShare(Stored):
    axis: str
    """The mix file's key, such as `languages`."""
    name: str
    target: float
    result: float
    tokens: int
    available: int
    """The tokens that there were to draw from, each document counted once."""


class MixSplit(Stored):
    rows: int
    tokens: int


class Mixture(Stored):
    """What a mix aimed at and what it drew. A takedown since then is not reflected."""

    budget: int
    tokenizer: str | None
    """None if tokens are estimated."""
    tokens: int
    """Of the training split, before any augmentation, as are the shares."""
    shares: list[MixShare]
    sources: dict[str, int]
    """Training tokens by release."""
    repeats: int
    """Rows that are a further copy of a document."""
    splits: dict[str, MixSplit]
    """As written."""


class Origin(Stored):
    """How a release was made."""

    stages: list[StageCounts]
    # Plain data, so that a release still opens after the settings have changed.
    recipe: dict[str, Any]
    models: dict[str, str]
    index: dict[str, int | str] | None = None
    """What the files in `index/` were made with; None if there are none."""
    deduplicated_against: tuple[str, ...] = ()
    """The folders of earlier releases, from the top of the store."""
    made_from: tuple[str, ...] = ()
    """The folders of the releases that its documents were drawn from."""
    mix: Mixture | None = None
    inputs: list[Input]

    def origin(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in Origin.model_fields}


class Contents(Stored):
    """The two files from which a folder's others are found. Their keys are the store's."""

    manifest: File
    profile: File

    @property
    def folder(self) -> str:
        return self.manifest.key.rpartition("/")[0]


class Piece(Contents):
    """Some batches of a stream, laid out as a version is. Many versions share it."""

    pages: int
    documents: int


Position = dict[str, Any]
"""How far a stream has read, in its source's terms."""


class Stream(Stored):
    source: str
    position: Position
    keep_minutes: float
    """How long a superseded version stays for its readers."""
    pieces: list[Piece]
    """From the oldest."""
    columns: list[str]
    """Of its documents, once it has had any."""


class _Heading(Versioned):
    """A base of its own, so that these keys open the file."""

    format: int = FORMAT
    name: str
    pages: int
    documents: int
    rejected: int
    validation: Validation


class ReleaseManifest(Origin, _Heading):
    stream: Stream | None = None
    """If there is one, its pieces have all the rows."""
    files: list[File]
    """Their keys are relative to the manifest."""

    def patterns(self, folder: str) -> list[str]:
        """For the Parquet files in a folder such as `data/*`, relative to the manifest."""
        if not self.stream:
            return [f"{folder}/*.parquet"]
        pieces = (each for each in self.stream.pieces if each.documents or folder == "ledger")
        return [f"../{each.folder.rpartition('/')[2]}/{folder}/*.parquet" for each in pieces]

    def files_in(self, folder: str) -> list[File]:
        return [file for file in self.files if file.key.startswith(f"{folder}/")]

    def languages(self) -> dict[str, int]:
        """Documents in each folder of `data/`, the largest first. A mix's folders are splits."""
        counts: Counter[str] = Counter()
        for file in self.files_in("data"):
            counts[file.key.split("/")[1]] += file.rows
        return dict(counts.most_common())
