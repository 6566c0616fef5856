"""Export: a version of a release as shards in another folder. It ends with `finish`."""

import os
import re
from collections.abc import Sequence
from typing import TypedDict, Unpack, cast, get_args

from pydantic import ByteSize, TypeAdapter, ValidationError

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.exports.destination import Destination
from crawlsift.exports.export import Export
from crawlsift.exports.manifest import Exported, FileFormat
from crawlsift.exports.order import Order
from crawlsift.exports.records import record_export
from crawlsift.exports.tokenizer_files import load_tokenizer
from crawlsift.exports.writers import WRITERS
from crawlsift.exports.writers.writer import Compression
from crawlsift.releases.lookup import holds
from crawlsift.releases.pointer import RELEASES
from crawlsift.releases.release import Release, open_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.claims import claim
from crawlsift.stages.export.measure import Measure, source_of
from crawlsift.stages.export.write import Target, Write, destination_of, splits_written
from crawlsift.stages.run import Run
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import WORK, Store

GRAPH: pipeline.Graph = {"export": [Measure, Write]}

_SHARD_SIZES = range(1_000, (1 << 30) + 1)
"""A worker holds a shard in memory. Below a kilobyte, the unit has been forgotten."""


class Options(TypedDict, total=False):
    """Those of `crawlsift export`, where each is explained."""

    tokenizer: str | os.PathLike[str] | None
    end_of_text: str | None
    name: str | None
    version: int | None
    shard_size: int | str | None
    compression: str | None
    overwrite: bool


def start(store: Store, to: str | os.PathLike[str], format: str, **options: Unpack[Options]) -> str:
    """Nothing at `to` is touched until all that was asked for has been checked."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"An export has no option {min(unknown)!r}.")
    tokenizer, end_of_text = options.get("tokenizer"), options.get("end_of_text")
    file_format, folder = check(store, to, format, tokenizer)
    size = _shard_size(options.get("shard_size"))
    codec = _compression(options.get("compression"), file_format)
    if end_of_text and not tokenizer:
        raise CrawlsiftError("--end-of-text needs --tokenizer.")
    release = open_release(store.address, options.get("name"), options.get("version"))
    _require_clean(release)
    loaded = load_tokenizer(tokenizer, end_of_text) if tokenizer else None
    order = Order(
        file_format=file_format,
        source=Exported(
            store=store.address,
            name=release.name,
            version=release.version.number,
            folder=release.version.folder,
        ),
        tokenizer=loaded.facts if loaded else None,
        shard_size=size,
        compression=codec,
    )
    Destination(folder, order).take(loaded, overwrite=options.get("overwrite", False))
    # Known by its destination alone, so that a rebuild takes over the claims of a killed export.
    run = Run.begin(store, release.name, target=Target(address=folder.address))
    # Its stages open the version again, which a stream would remove once it is superseded.
    claim(store, run.folder, [release.version.folder])
    return pipeline.started(run.having("order", order))


def check(
    store: Store, to: str | os.PathLike[str], format: str, tokenizer: object
) -> tuple[FileFormat, Store]:
    """The format and the destination, which can be checked before the release exists."""
    return _file_format(format, tokenizer), _folder(store, to)


def finish(store: Store, done: Sequence[str]) -> Export:
    """Write the manifest, and note the export in the store."""
    try:
        run = pipeline.collect(store, done)
        _require_clean(source_of(run))  # A takedown may have come in the meantime.
        export = destination_of(run).finish(splits_written(run))
        record_export(store, export.location, export.manifest)
    finally:
        pipeline.end(store, done)
    return export


def _require_clean(release: Release) -> None:
    if holds(release, Takedowns.read(release.store)):
        raise CrawlsiftError(
            f"Version {release.version.number} of '{release.name}' holds pages that have been "
            "taken down. Export the version that `crawlsift takedown` publishes."
        )


def _file_format(typed: str, tokenizer: object) -> FileFormat:
    if (name := typed.lower()) not in WRITERS:
        raise CrawlsiftError(f"There is no format '{typed}'. Choose from: {', '.join(WRITERS)}.")
    if WRITERS[name].tokens_only and not tokenizer:
        raise CrawlsiftError(
            f"The {name} format holds only tokens. Give --tokenizer: a name on the Hugging Face "
            "Hub, such as gpt2, or a tokenizer.json."
        )
    return name


def _folder(store: Store, to: str | os.PathLike[str]) -> Store:
    folder = open_store(to)
    for own in map(store.locate, (WORK, RELEASES)):
        if f"{folder.address}/".startswith(f"{own}/"):
            raise CrawlsiftError(f"{own} is the store's own. Export to a folder outside it.")
    return folder


def _shard_size(typed: int | str | None) -> int | None:
    if typed is None:
        return None
    # Pydantic wants the B of 100MB.
    spelt = re.sub(r"(?i)(?<=[kmg])$", "B", str(typed).strip())
    try:
        if (size := int(TypeAdapter(ByteSize).validate_python(spelt))) in _SHARD_SIZES:
            return size
    except ValidationError:
        pass
    raise CrawlsiftError(f"'{typed}' is not a shard size from 1kB to 1GiB, such as 100MB.")


def _compression(typed: str | None, file_format: FileFormat) -> Compression | None:
    if typed is not None and (typed not in get_args(Compression) or file_format != "jsonl"):
        raise CrawlsiftError("--compression is for the jsonl format, and is gzip or zstd.")
    return cast(Compression | None, typed)
