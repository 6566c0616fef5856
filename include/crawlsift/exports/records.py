"""A store's `exports/`: where its releases have been exported to, for when one goes stale."""

import os
import re
from datetime import UTC, datetime

from crawlsift.exports.manifest import FORMAT, Exported, ExportManifest, FileFormat, TokenizerFacts
from crawlsift.storage.files import short_digest
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store
from crawlsift.storage.versioned import Versioned

EXPORTS = "exports"
_KEY = re.compile(rf"{EXPORTS}/[0-9a-f]{{24}}\.json")


class ExportRecord(Versioned):
    """The last export that was finished at one destination."""

    format: int = FORMAT
    destination: str
    file_format: FileFormat
    source: Exported
    tokenizer: TokenizerFacts | None
    documents: int
    tokens: int
    finished: datetime


def record_export(store: Store, destination: str, manifest: ExportManifest) -> None:
    record = ExportRecord(
        destination=destination,
        file_format=manifest.file_format,
        source=manifest.source,
        tokenizer=manifest.tokenizer,
        documents=sum(split.documents for split in manifest.splits.values()),
        tokens=sum(split.tokens for split in manifest.splits.values()),
        finished=datetime.now(UTC),
    )
    store.put(_key(destination), record.model_dump_json(indent=2).encode())


def list_exports(store: str | os.PathLike[str]) -> list[ExportRecord]:
    """The finished exports of a store's releases, by destination."""
    opened = open_store(store)
    records = [
        ExportRecord.decode(data, opened.locate(file.key))
        for file in opened.children(EXPORTS)[0]
        if _KEY.fullmatch(file.key) and (data := opened.get(file.key)) is not None
    ]
    return sorted(records, key=lambda record: record.destination)


def _key(destination: str) -> str:
    return f"{EXPORTS}/{short_digest(destination.encode())}.json"
