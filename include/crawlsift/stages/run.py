"""What passes between stages: a run's settings, and the manifests that it has so far."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self, TypeVar, cast

import msgspec

from crawlsift.recipe import Recipe
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages import claims
from crawlsift.storage.files import File, Stored, short_digest
from crawlsift.storage.shuffle import Shuffle
from crawlsift.storage.store import RUNS, Store

S = TypeVar("S", bound=Stored)


class Request(Stored):
    """What an ingest was asked for."""

    recipe: Recipe
    models: dict[str, str]
    against: list[str]
    """The names of the earlier releases that it is deduplicated against."""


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

    def model_post_init(self, _: object) -> None:
        # A crawl has 700,000, and half of each would be pydantic's set of the fields it was given.
        object.__setattr__(self, "__pydantic_fields_set__", _OUTPUT_FIELDS)


_OUTPUT_FIELDS = set(Output.model_fields)


class Part(Stored):
    """The result of one shard."""

    files: list[Output]
    rejected: dict[str, int]
    tallies: dict[str, int]


class Manifest(Stored):
    """The result of one stage."""

    parts: list[Part]

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """A part at a time: pydantic would first build a tree of the whole, as large again."""
        parts = msgspec.json.decode(data, type=dict[str, list[msgspec.Raw]])["parts"]
        return cls(parts=[Part.parse(bytes(part)) for part in parts])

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
    """Of what the run makes."""
    folder: str
    saved: dict[str, str]
    """The addresses of what the run was asked for, and of what its stages have made of it."""


@dataclass
class Run:
    """A run as of some stage, opened from its address."""

    store: Store
    state: RunState
    _loaded: dict[str, Stored] = field(default_factory=dict, repr=False)

    @classmethod
    def begin(cls, store: Store, name: str, **asked: Stored) -> "Run":
        """Asking for the same again gives the same folder, so a rerun takes over a killed run."""
        identity = [name, *(value.model_dump_json() for value in asked.values())]
        folder = f"{RUNS}/{short_digest(repr(identity).encode())}"
        claims.renew(store, folder)
        run = cls(store, RunState(name=name, folder=folder, saved={}))
        for key, value in asked.items():
            run = run.having(key, value)
        return run

    @classmethod
    def open(cls, store: Store, address: str) -> Self:
        return cls(store, RunState.load(store, address))

    @property
    def name(self) -> str:
        return self.state.name

    @property
    def folder(self) -> str:
        return self.state.folder

    @property
    def request(self) -> Request:
        return self.load("request", Request)

    @property
    def recipe(self) -> Recipe:
        return self.request.recipe

    @property
    def takedowns(self) -> Takedowns:
        """As they stood when the run started."""
        return self.load("takedowns", Takedowns)

    @property
    def sources(self) -> list[Source]:
        return self.load("sources", Sources).files

    def manifest(self, stage: str) -> Manifest:
        return self.load(stage, Manifest)

    def load(self, key: str, kind: type[S]) -> S:
        if key not in self._loaded:
            self._loaded[key] = kind.load(self.store, self.state.saved[key])
        return cast(S, self._loaded[key])

    def having(self, key: str, value: Stored) -> "Run":
        """This run with one more thing saved."""
        saved = self.state.saved | {key: value.save(self.store, self.folder)}
        state = self.state.model_copy(update={"saved": saved})
        return Run(self.store, state, self._loaded | {key: value})

    def save(self) -> str:
        return self.state.save(self.store, self.folder)
