"""Finding and reading what has been published."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain

import pyarrow as pa

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import Contents, ReleaseManifest
from crawlsift.releases.pointer import RELEASES, Version, read_versions, release_names
from crawlsift.releases.profile import Profile
from crawlsift.storage.files import File, damage_among
from crawlsift.storage.patterns import ANY_DEPTH, glob
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store
from crawlsift.storage.tables import open_in_place, read_batches

DEFAULT_NAME = "main"
TRAIN, VALIDATION = "train", "validation"
_CONCURRENT_READS = 10


@dataclass(frozen=True)
class Release:
    """One published version of a dataset."""

    store: Store = field(repr=False)
    name: str
    version: Version
    _profile: list[Profile] = field(default_factory=list, init=False, repr=False, compare=False)

    def __str__(self) -> str:
        return f"{self.name}, version {self.version.number}"

    @property
    def location(self) -> str:
        """The folder that `datasets.load_dataset` takes."""
        return self.store.locate(self.version.folder)

    @cached_property
    def manifest(self) -> ReleaseManifest:
        return self.read_manifest()

    def read_manifest(self) -> ReleaseManifest:
        """For a pass over many releases: `manifest` is kept, and a crawl's is 50 MB."""
        return ReleaseManifest.in_file(self.store, self.version.manifest)

    @property
    def profile(self) -> Profile:
        # Before Python 3.12, a cached_property has one lock, so threads would read in turn.
        if not self._profile:
            self._profile.append(Profile.in_file(self.store, self.version.profile))
        return self._profile[0]

    @property
    def pieces(self) -> list["Release"]:
        """The folders that have its rows, each as a release: its own, unless it is a stream's."""
        return self._pieces if self.version.is_stream else [self]

    @cached_property
    def _pieces(self) -> list["Release"]:
        stream = self.manifest.stream
        return [self.piece(each) for each in stream.pieces] if stream else []

    def piece(self, piece: Contents) -> "Release":
        own = {"manifest": piece.manifest, "profile": piece.profile, "is_stream": False}
        return Release(self.store, self.name, self.version.model_copy(update=own))

    def folders(self) -> set[str]:
        """Its own, and its pieces'."""
        return {each.version.folder for each in (self, *self.pieces)}

    def documents(self) -> Iterator[pa.RecordBatch]:
        """By piece, then by language, then in the order of the input."""
        return read_batches(self.store, self.files("data"))

    def ledger(self) -> Iterator[pa.RecordBatch]:
        """Every page that is not among the documents, with the reason."""
        return read_batches(self.store, self.files("ledger"))

    def files(self, folder: str) -> list[File]:
        """Those in `data`, `ledger` or `index`, with their keys in the store."""
        return [own._located(file) for own in self.pieces for file in own.manifest.files_in(folder)]

    def columns(self) -> list[str]:
        """Of its documents. A release with none has no columns."""
        files = self.files("data")
        return open_in_place(self.store, files[0].key).schema_arrow.names if files else []

    def paths(self, folder: str = "data") -> list[str]:
        """For other programs: the addresses of the files in `data`, `data/en` or `ledger`."""
        if not (files := self.files(folder)) and folder != "data":
            own = sorted({f"data/{name}" for p in self.pieces for name in p.manifest.languages()})
            listed = ", ".join(["data", *own, "ledger"])
            raise CrawlsiftError(f"'{self.name}' has no folder '{folder}', only {listed}.")
        return [self.store.locate(file.key) for file in files]

    def read(self, name: str) -> bytes:
        """A file of its own folder."""
        (file,) = (file for file in self.manifest.files if file.key == name)
        return self._located(file).read(self.store)

    def file_count(self) -> int:
        return sum(len(each.manifest.files) for each in self._described())

    def splits(self) -> dict[str, list[File]]:
        """The data files of `train`, and of `validation` if the release has one."""
        held_out = self.files(f"data/{VALIDATION}")
        keys = {file.key for file in held_out}
        train = [file for file in self.files("data") if file.key not in keys]
        return {TRAIN: train} | ({VALIDATION: held_out} if held_out else {})

    def verify(self) -> list[str]:
        """What is wrong with the release's files: nothing, if all match the manifest."""
        return [fault for each in self._described() for fault in each._faults()]

    def _described(self) -> list["Release"]:
        """Whatever has a manifest of some of its files."""
        return [self, *self._pieces] if self.version.is_stream else [self]

    def _faults(self) -> list[str]:
        files = [self._located(file) for file in self.manifest.files]
        faults = damage_among(self.store, files)
        # Other programs read the folders by pattern, and would take a stray file for data.
        listed = {file.key for file in files}
        present = glob(self.store, [ANY_DEPTH, "*.parquet"], folder=self.version.folder)
        strays = [entry.key for entry in present if entry.key not in listed]
        return faults + [f"{self.store.locate(key)} is not in the manifest." for key in strays]

    def _located(self, file: File) -> File:
        return file.model_copy(update={"key": f"{self.version.folder}/{file.key}"})


def list_releases(store: str | os.PathLike[str]) -> list[Release]:
    """Every version of every release in a store, by name and then from the oldest."""
    opened = open_store(store)
    names = release_names(opened)
    with ThreadPoolExecutor(_CONCURRENT_READS) as pool:
        return list(chain.from_iterable(pool.map(partial(versions_of, opened), names)))


def versions_of(store: Store, name: str) -> list[Release]:
    return [Release(store, name, version) for version in read_versions(store, name)]


def current_release(store: Store, name: str) -> Release | None:
    return next(reversed(versions_of(store, name)), None)


def current_releases(store: str | os.PathLike[str]) -> list[Release]:
    return latest(list_releases(store))


def latest(versions: Iterable[Release]) -> list[Release]:
    """Of each name, among versions in the order of `list_releases`."""
    return list({release.name: release for release in versions}.values())


def open_release(
    store: str | os.PathLike[str], name: str | None = None, version: int | None = None
) -> Release:
    """By default the current version of `main`, or else of the store's only release."""
    versions = versions_of(open_store(store), name or DEFAULT_NAME)
    if not versions:
        versions = list_releases(store)
        names = sorted({release.name for release in versions})
        if not names:
            address = open_store(store).address
            outer = address.rpartition(f"/{RELEASES}/")[0]
            advice = f" Give the store itself: {outer}" if outer else ""
            raise CrawlsiftError(f"There is no release in {address}.{advice}")
        if name or len(names) > 1:
            fault = f"There is no release '{name}'" if name else "There are several releases"
            raise CrawlsiftError(f"{fault}. Name one of: {', '.join(names)}.")
    numbered = {release.version.number: release for release in versions}
    if version is not None and version not in numbered:
        listed = ", ".join(map(str, numbered))
        raise CrawlsiftError(f"'{versions[0].name}' has no version {version}, only {listed}.")
    return numbered[version] if version else versions[-1]
