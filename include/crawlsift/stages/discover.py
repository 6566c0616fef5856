"""From what a user names to the files that a run reads."""

import gzip
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from glob import has_magic
from pathlib import Path
from typing import TypeVar

from crawlsift.algorithms.charset import to_utf8
from crawlsift.errors import CrawlsiftError, NotFoundError
from crawlsift.recipe.sections import DiscoverSettings
from crawlsift.releases.manifest import MANIFEST, REPORT, ReleaseManifest
from crawlsift.releases.pointer import RELEASES
from crawlsift.releases.release import current_releases
from crawlsift.sample import sample_files
from crawlsift.stages.run import Source
from crawlsift.storage import web
from crawlsift.storage.failures import attempt
from crawlsift.storage.files import sha256
from crawlsift.storage.patterns import ANY_DEPTH, glob
from crawlsift.storage.sources import SAMPLE, entry_at, local_copy, open_store

T = TypeVar("T")

_CRAWL_ID = re.compile(r"CC-MAIN-\d{4}(-\d\d|-\d{4})?|CC-NEWS-(\d{4})-(\d\d)", re.IGNORECASE)
_CRAWL_KEY = re.compile(r"(crawl-data|crawl-00[12]|parse-output)/")
ARC_FOLDERS = {
    "CC-MAIN-2008-2009": "crawl-001",
    "CC-MAIN-2009-2010": "crawl-002",
    "CC-MAIN-2012": "parse-output",
}
_LISTING = re.compile(r"\.(paths|txt)(\.gz)?$", re.IGNORECASE)
_ABOUT_LISTINGS = "A .txt or .paths input lists files, one a line. Text itself goes in JSON Lines."
# A bare .json beside data is nearly always its metadata.
_DATA_FILE = re.compile(
    r"\.((warc|wet|arc|jsonl|ndjson)(\.(gz|zstd?|lz4))?|json\.(gz|zstd?|lz4)|parquet)$",
    re.IGNORECASE,
)
_GZIP_MAGIC = b"\x1f\x8b"
_UNCHANGING = "part of a crawl"
_CONCURRENT_LOOKUPS = 8
_GOLDEN_RATIO = 0.6180339887498949


class NoListingError(CrawlsiftError):
    """The crawl exists, but its files cannot be found with these settings."""


def crawl_id(text: str) -> str | None:
    return text.upper() if _CRAWL_ID.fullmatch(text) else None


def listing_of(crawl: str, settings: DiscoverSettings) -> str:
    folder = re.sub(r"CC-NEWS-(\d+)-(\d+)", r"CC-NEWS/\1/\2", crawl)
    return _absolute(f"crawl-data/{folder}/{settings.kind}.paths.gz", settings.base)


def require_listing(crawl: str, settings: DiscoverSettings) -> None:
    """Common Crawl publishes none for its ARC crawls, whose folders have to be searched."""
    if crawl in ARC_FOLDERS and (settings.kind == "wet" or settings.base.startswith(web.SCHEMES)):
        raise NoListingError(
            f"{crawl} is an ARC crawl, with no listing and no WET files. Read it with "
            "discover.kind=warc from discover.base=s3://commoncrawl or a mirror's folder."
        )


def discover(
    inputs: Sequence[str],
    settings: DiscoverSettings,
    max_files: int | None,
    ignore: tuple[str, ...],
) -> list[Source]:
    """Each file once, sorted. Searching a folder does not descend into those in `ignore`."""
    if not inputs:
        raise CrawlsiftError(
            "Name at least one input: a crawl id, listing, file, folder or pattern."
        )
    if max_files is not None and max_files < 1:
        raise CrawlsiftError(f"The most files to read must be 1 or more, not {max_files}.")
    found: dict[str, Source] = {}
    for text in inputs:
        if not (sources := list(_expand(text, settings, ignore))):
            raise CrawlsiftError(_why_nothing(web.public(text)))
        found |= {source.address: source for source in sources}
    chosen = [found[address] for address in spread(sorted(found), max_files)]
    with ThreadPoolExecutor(_CONCURRENT_LOOKUPS) as pool:
        stamps = pool.map(stamp_of, [source.address for source in chosen if not source.stamp])
        try:
            return [s if s.stamp else Source(address=s.address, stamp=next(stamps)) for s in chosen]
        except NotFoundError as error:
            if not any(map(_LISTING.search, inputs)):
                raise
            raise NotFoundError(f"{error} {_ABOUT_LISTINGS}") from None


def _why_nothing(text: str) -> str:
    if "://" in text or has_magic(text) or Path(_absolute(text, ".")).exists():
        return f"There is no WARC, WET, ARC, JSON Lines or Parquet file at {text}."
    return f"'{text}' is no file or folder, nor `sample` or a crawl id such as CC-MAIN-2025-33."


def spread(items: list[T], count: int | None) -> list[T]:
    """A repeatable, evenly spread sample. A larger one contains it, and so reuses its work."""
    places = sorted(range(len(items)), key=lambda place: (place + 1) * _GOLDEN_RATIO % 1)
    return [items[place] for place in sorted(places[:count])]


def _expand(text: str, settings: DiscoverSettings, ignore: tuple[str, ...]) -> Iterable[Source]:
    """Stamps that would take a request each are left for the files that end up chosen."""
    if text == "sample" and not Path(text).exists():
        files = sample_files()
        return [Source(address=SAMPLE + name, stamp=sha256(files[name])) for name in files]
    if crawl := crawl_id(text):
        if crawl in ARC_FOLDERS:
            return _arc_files(crawl, settings)
        return listed(listing_of(crawl, settings), settings.base)
    address = _absolute(text, ".")
    if _LISTING.search(web.public(address)) and not has_magic(web.public(address)):
        return listed(address, settings.base)
    if address.startswith(web.SCHEMES) or entry_at(address):
        return [Source(address=address)]
    if entry_at(f"{address.rstrip('/')}/{REPORT}"):
        return _released(address.rstrip("/"))
    is_other = not has_magic(address) and f"{address.rstrip('/')}/{RELEASES}" not in ignore
    if is_other and (releases := current_releases(address)):
        raise CrawlsiftError(
            f"{address} is a store. To work in it, give it as --store. To read a release, give "
            f"its folder, such as {releases[0].location}"
        )
    return _search(address, ignore)


def _released(location: str) -> Iterator[Source]:
    """A release's documents, without its ledger."""
    data = open_store(location).get(MANIFEST) or b""
    for pattern in ReleaseManifest.decode(data, location).patterns("data/*"):
        folder = location.rpartition("/")[0] if pattern.startswith("../") else location
        yield from _search(f"{folder}/{pattern.removeprefix('../')}", ())


def _arc_files(crawl: str, settings: DiscoverSettings) -> Iterator[Source]:
    require_listing(crawl, settings)
    top = _absolute(ARC_FOLDERS[crawl], settings.base)
    folders = [top]
    if crawl == "CC-MAIN-2012":
        # Its faulty segments were left in place, beside those that replaced them.
        folders = [f"{top}/segment/{each}" for each in _lines(f"{top}/valid_segments.txt")]
    for folder in folders:
        yield from _search(folder, ())


def _lines(listing: str) -> list[str]:
    with local_copy(listing) as path, attempt(f"read the listing {web.public(listing)}"):
        data = path.read_bytes()
        text = to_utf8(gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data).decode()
    return [line for line in map(str.strip, text.splitlines()) if line and line[0] != "#"]


def listed(listing: str, base: str) -> Iterator[Source]:
    for line in _lines(listing):
        if _CRAWL_KEY.match(line):
            address = _absolute(line, base)
            yield Source(address=address, stamp=_UNCHANGING if "://" in address else None)
        else:
            yield Source(address=_absolute(line, web.public(listing).rpartition("/")[0]))


def _search(address: str, ignore: tuple[str, ...]) -> Iterator[Source]:
    """What a pattern matches, and the data files in a folder or in the folders it matches."""
    parts = address.rstrip("/").split("/")
    # Brackets in the name of a folder that exists are no pattern.
    magic = (at for at, part in enumerate(parts) if has_magic(part))
    fixed = next((at for at in magic if not Path("/", *parts[: at + 1]).is_dir()), len(parts))
    root, pattern = open_store("/".join(parts[:fixed]) or "/"), parts[fixed:]
    named = glob(root, pattern, skip=ignore) if pattern else ()
    below = glob(root, [*pattern, ANY_DEPTH], skip=ignore)
    inside = (entry for entry in below if _DATA_FILE.search(entry.key))
    for entry in (*named, *inside):
        yield Source(address=root.locate(entry.key), stamp=entry.stamp)


def _absolute(address: str, folder: str) -> str:
    if "://" in address:
        return address
    if "://" in folder:
        return f"{folder.rstrip('/')}/{address.lstrip('/')}"
    return os.path.realpath(Path(*map(os.path.expanduser, (folder, address))))


def stamp_of(address: str) -> str:
    if address.startswith(web.SCHEMES):
        return web.stamp(address)
    if entry := entry_at(address):
        return entry.stamp
    raise NotFoundError(f"There is no file at {address}.")
