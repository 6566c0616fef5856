"""What passes between stages: a run's settings, and the manifests that it has so far."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from crawlsift.recipe import Recipe
from crawlsift.storage.files import File, Stored
from crawlsift.storage.shuffle import Shuffle
from crawlsift.storage.store import Store

WORK = "work"
RUNS = f"{WORK}/runs"


class Source(Stored):
    """An input file."""

    address: str
    stamp: str | None = None
    """Changes whenever the content does."""


class Sources(Stored):
    files: list[Source]


class Output(File):
    """A file that a shard made."""

    kind: str
    name: str
    """Its path within its part, and within a release if it is published."""
    raw_size: int = 0
    offsets: str = ""
    """Of a shuffle file's partitions."""


class Part(Stored):
    """The result of one shard."""

    files: list[Output]
    rejected: dict[str, int]
    tallies: dict[str, int]


class Manifest(Stored):
    """The result of one stage."""

    parts: list[Part]

    def files(self, kind: str | None = None) -> list[Output]:
        return [file for part in self.parts for file in part.files if kind in (None, file.kind)]

    def shuffle(self, kind: str) -> Shuffle:
        return Shuffle({file.key: file.offsets for file in self.files(kind)})

    def rejected(self) -> Counter[str]:
        return sum((Counter(part.rejected) for part in self.parts), Counter())

    def tallies(self) -> Counter[str]:
        return sum((Counter(part.tallies) for part in self.parts), Counter())


class RunState(Stored):
    name: str
    recipe: Recipe
    models: dict[str, str]
    against: list[str]
    """The names of the earlier releases that it is deduplicated against."""
    sources: str
    manifests: dict[str, str]


@dataclass
class Run:
    """A run as of some stage, opened from its address."""

    store: Store
    state: RunState

    def __post_init__(self) -> None:
        self._manifests: dict[str, Manifest] = {}

    @classmethod
    def open(cls, store: Store, address: str) -> Self:
        return cls(store, RunState.load(store, address))

    @property
    def recipe(self) -> Recipe:
        return self.state.recipe

    @cached_property
    def sources(self) -> list[Source]:
        return Sources.load(self.store, self.state.sources).files

    def manifest(self, stage: str) -> Manifest:
        if stage not in self._manifests:
            self._manifests[stage] = Manifest.load(self.store, self.state.manifests[stage])
        return self._manifests[stage]

    def after(self, stage: str, manifest: Manifest) -> "Run":
        """This run with one more stage done."""
        manifests = self.state.manifests | {stage: manifest.save(self.store, RUNS)}
        return Run(self.store, self.state.model_copy(update={"manifests": manifests}))
