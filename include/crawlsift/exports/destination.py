"""The folder that an export is written to.

Its `.crawlsift/order.json` says whose it is. Only the manifest, the tokenizer, that folder and
files named like shards are ever replaced or removed.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from crawlsift.errors import CrawlsiftError
from crawlsift.exports.export import PROGRESS, Export, is_manifest
from crawlsift.exports.manifest import MANIFEST, TOKENIZER, ExportManifest, Shard, Split
from crawlsift.exports.order import TAG_LENGTH, Order
from crawlsift.exports.tokenizer import Tokenizer
from crawlsift.releases.release import TRAIN, VALIDATION
from crawlsift.storage.files import DamagedFileError, File, Stored
from crawlsift.storage.folder import DRAFT
from crawlsift.storage.store import Content, Entry, Store

_ORDER = f"{PROGRESS}/order.json"
_SPLITS = (TRAIN, VALIDATION)
_SHARD_OR_DRAFT = re.compile(
    rf"({PROGRESS}/)?\w+/(part-\d+-(?P<tag>[0-9a-f]{{{TAG_LENGTH}}})[.\w]+|\.[0-9a-f]+{DRAFT})"
)


class _Receipt(Stored):
    maker: str
    shard: Shard


@dataclass(frozen=True)
class Destination:
    store: Store
    order: Order

    def take(self, tokenizer: Tokenizer | None, *, overwrite: bool) -> None:
        """Make the folder this order's, and clear it of any earlier order's files."""

        def taken(current: bytes | None) -> bytes:
            self._require_free(current, overwrite=overwrite)
            return self.order.model_dump_json(indent=2).encode()

        # Checked first, since updating would leave a lock file in someone else's folder.
        owner = self._require_free(self.store.get(_ORDER), overwrite=overwrite)
        self.store.update(_ORDER, taken)
        stale = [file.key for file, tag in self._own_files() if tag != self.order.tag()]
        if stale:
            self.store.delete(MANIFEST)  # First, so that it never vouches for a missing shard.
        self.store.purge(stale, "")
        if tokenizer:
            self.store.put(TOKENIZER, tokenizer.definition)
        elif owner and owner.tokenizer:
            self.store.delete(TOKENIZER)

    def stem(self, split: str, number: int) -> str:
        return f"{split}/part-{number:05}-{self.order.tag()}"

    def written(self, stem: str, maker: str) -> Shard | None:
        """The shard, if that very work has been done here and its files are still sound."""
        with suppress(ValidationError, DamagedFileError):
            receipt = _Receipt.model_validate_json(self.store.get(_receipt_key(stem)) or b"")
            if receipt.maker == maker and all(f.read(self.store) for f in receipt.shard.files):
                return receipt.shard
        return None

    def write(
        self, stem: str, maker: str, files: Mapping[str, Content], documents: int, tokens: int
    ) -> Shard:
        self._require_held()
        self.store.delete(MANIFEST)
        saved = [
            File.write(self.store, f"{stem}.{extension}", data, rows=documents)
            for extension, data in files.items()
        ]
        receipt = _Receipt(
            maker=maker, shard=Shard(files=saved, documents=documents, tokens=tokens)
        )
        self.store.put(_receipt_key(stem), receipt.model_dump_json().encode())
        return receipt.shard

    def finish(self, splits: dict[str, Split]) -> Export:
        self._require_held()
        described = self.order.model_dump(include=set(ExportManifest.model_fields))
        manifest = ExportManifest(**described, splits=splits)
        sizes = {file.key: file.size for file, _ in self._own_files()}
        for file in manifest.files():
            if sizes.pop(file.key, None) != file.size:
                raise CrawlsiftError(
                    f"{self.store.locate(file.key)} has gone or changed since it was written. "
                    "Export again, to a place that every worker shares."
                )
        self.store.purge([key for key in sizes if not key.startswith(PROGRESS)], "")
        self.store.put(MANIFEST, manifest.model_dump_json(indent=2).encode())
        return Export(self.store, manifest)

    def _require_free(self, current: bytes | None, *, overwrite: bool) -> Order | None:
        """The order that this one may take the folder from, if it is not empty."""
        address = self.store.address
        if owner := self._parse(current) or self._finished_order():
            if not (overwrite or self.order.rebuilds(owner)):
                raise CrawlsiftError(
                    f"{address} holds another export: {owner}. Choose another folder, or replace "
                    "that export with --overwrite."
                )
            return owner
        files, folders = self.store.children("")
        names = [*(file.key for file in files), *folders]
        if others := [name for name in names if name[0] != "." and name != "lost+found"]:
            raise CrawlsiftError(
                f"{address} holds {others[0]!r}, which is no part of an export. "
                "Choose a new or empty folder."
            )
        return None

    def _require_held(self) -> None:
        if self._parse(self.store.get(_ORDER)) != self.order:
            raise CrawlsiftError(
                f"{self.store.address} is no longer this export's: another has taken it, it has "
                "been emptied, or it is on a disk that the workers do not share."
            )

    def _finished_order(self) -> Order | None:
        """What the manifest says of it, for a copy of an export that lacks the hidden folder."""
        data = self.store.get(MANIFEST)
        return self._parse(data, MANIFEST) if is_manifest(data) else None

    def _parse(self, data: bytes | None, key: str = _ORDER) -> Order | None:
        return None if data is None else Order.decode(data, self.store.locate(key))

    def _own_files(self) -> Iterator[tuple[Entry, str | None]]:
        """Shards and their receipts, each with its tag, and whatever killed writers have left."""
        for folder in (*_SPLITS, PROGRESS):
            for file in self.store.walk(folder):
                if found := _SHARD_OR_DRAFT.fullmatch(file.key):
                    yield file, found["tag"]


def _receipt_key(stem: str) -> str:
    return f"{PROGRESS}/{stem}.json"
