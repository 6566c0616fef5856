"""Finding and reading a finished export."""

import os
from dataclasses import dataclass

from crawlsift.errors import CrawlsiftError
from crawlsift.exports.manifest import MANIFEST, TOKENIZER, ExportManifest, Shard, TokenizerFacts
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.releases.pointer import RELEASES
from crawlsift.releases.release import TRAIN, Release
from crawlsift.storage.files import File, damage_among
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

PROGRESS = ".crawlsift"
"""The folder in which an export notes what it is and which shards it has written."""


@dataclass(frozen=True)
class Export:
    store: Store
    """The export's own folder: the manifest's keys are keys in it."""
    manifest: ExportManifest

    @property
    def location(self) -> str:
        return self.store.address

    def shards(self, split: str = TRAIN) -> list[Shard]:
        if split not in (splits := self.manifest.splits):
            raise CrawlsiftError(
                f"The export at {self.location} has no split '{split}', only {', '.join(splits)}."
            )
        return splits[split].shards

    def paths(self, split: str = TRAIN) -> list[str]:
        """The address of each shard's data, in order."""
        return [self.store.locate(shard.files[0].key) for shard in self.shards(split)]

    def tokenizer(self) -> Tokenizer | None:
        """The one that made the export's tokens."""
        facts = self.manifest.tokenizer
        return stored_tokenizer(self.store, facts) if facts else None

    def verify(self) -> list[str]:
        """What is wrong with the export's files: nothing, if all match the manifest."""
        files = self.manifest.files()
        if facts := self.manifest.tokenizer:
            files.append(_tokenizer_file(facts))
        return damage_among(self.store, files)


ExportOrAddress = Export | str | os.PathLike[str]


def address_of(export: ExportOrAddress) -> str | os.PathLike[str]:
    """A release is given by mistake, which opening its folder explains."""
    return export.location if isinstance(export, Export | Release) else export


def open_export(address: ExportOrAddress) -> Export:
    """The export in a folder or at an s3:// address."""
    store = open_store(address_of(address))
    if (data := store.get(MANIFEST)) and is_manifest(data):
        return Export(store, ExportManifest.decode(data, store.locate(MANIFEST)))
    folders = store.children("")[1]
    if PROGRESS in folders:
        raise CrawlsiftError(
            f"The export at {store.address} is unfinished. Wait for it, or run it again."
        )
    if RELEASES in folders or data:
        raise CrawlsiftError(
            f"{store.address} is not an export. Make one of a release with `crawlsift export`."
        )
    raise CrawlsiftError(f"There is no export at {store.address}.")


def is_manifest(data: bytes | None) -> bool:
    """Releases, and other programs' folders, have files of the same name."""
    return bool(data and b'"file_format"' in data and b'"splits"' in data)


def stored_tokenizer(store: Store, facts: TokenizerFacts) -> Tokenizer:
    return Tokenizer(facts.name, _tokenizer_file(facts).read(store), facts.end_of_text)


def _tokenizer_file(facts: TokenizerFacts) -> File:
    return File(key=TOKENIZER, size=0, sha256=facts.sha256)
