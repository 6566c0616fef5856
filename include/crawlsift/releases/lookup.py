"""A release's `lookup/`: where each id, page and domain is, found in a few small reads.

Rows of `KEYS` are sorted by a hash, and split evenly over the range of hashes into files. A
stream's pieces have a lookup each, which also finds the rows of their index by dedup's hashes.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from crawlsift.algorithms.addresses import domains_of, page_name
from crawlsift.algorithms.pii.urls import fully_masked
from crawlsift.documents import source_ids
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.release import Release
from crawlsift.releases.takedowns import Takedowns, masked_name
from crawlsift.storage.tables import open_in_place

KEYS = pa.schema([("key", pa.uint64()), ("file", pa.uint32()), ("row", pa.uint32())])
FILE_NAMES = "lookup/files"
"""A table of the `name` of each file that `KEYS` gives by number."""

_ID, _PAGE, _DOMAIN = range(3)
_HOSTLESS = re.compile(r"<?[a-zA-Z]+:(?!//|\d+(?:/|$))")
"""Such as `urn:isbn:1`. As pages, all of one scheme would go by the same name."""


class Place(NamedTuple):
    file: str
    row: int

    @property
    def is_document(self) -> bool:
        return self.file.startswith("data/")


def partition_name(number: int) -> str:
    return f"lookup/part-{number:05}"


def id_key(row_id: str) -> int:
    return xxh3_64_intdigest(row_id.encode(), _ID)


def page_key(host: str, path: str) -> int:
    return xxh3_64_intdigest(f"{host}/{path}".encode(), _PAGE)


def domain_key(domain: str) -> int:
    return xxh3_64_intdigest(domain.encode(), _DOMAIN)


def keys_of(rows: pa.RecordBatch) -> tuple[list[int], list[int]]:
    """The keys of some rows, and the row of each. Every row's id comes first, in order."""
    keys = list(map(id_key, rows["id"].fill_null("").to_pylist()))
    places = list(range(len(rows)))
    # A rewrite is also found by the id of its source.
    sources = source_ids(rows["id"])
    keys += map(id_key, sources.drop_null().to_pylist())
    places += pc.indices_nonzero(sources.is_valid()).to_pylist()
    hosts: dict[str, int] = {}
    for place, url in enumerate(fully_masked(rows["url"]).to_pylist()):
        if url:
            host, path = page_name(url)
            keys.append(page_key(host, path))
            places.append(place)
            hosts[host] = place
            if _HOSTLESS.match(url):
                keys.append(id_key(url))
                places.append(place)
    if "domain" in rows.schema.names:
        domains = {f"www.{host}": place for host, place in hosts.items()}
        named = {name: place for place, name in enumerate(rows["domain"].to_pylist()) if name}
        hosts |= {page_name(name)[0]: place for name, place in named.items() if name not in hosts}
        # One document of a domain is enough to tell that the release has it.
        domains |= {domain: place for host, place in hosts.items() for domain in domains_of(host)}
        keys += map(domain_key, domains)
        places += domains.values()
    return keys, places


def keys_for(url_or_id: str) -> list[int]:
    """The keys that a page may be under, given what someone typed. Each costs a read."""
    if "://" in url_or_id and not _HOSTLESS.match(url_or_id):
        spellings = [url_or_id]
    else:
        # A shell takes the brackets of a WARC's id for redirections.
        spellings = [url_or_id, f"<{url_or_id}>", f"<urn:uuid:{url_or_id}>"]
    pages = [] if _HOSTLESS.match(url_or_id) else [page_key(*masked_name(url_or_id))]
    return [*map(id_key, spellings), *pages]


def find(release: Release, keys: Iterable[int]) -> list[Place]:
    """The places of the rows that have any of the keys, in order, in one of `Release.pieces`."""
    count, found = release.profile.lookup_files, [KEYS.empty_table()]
    for number, own in groupby(sorted(keys), lambda key: key * count >> 64):
        wanted = np.array(list(own), np.uint64)
        with _opened(release, f"{partition_name(number)}.parquet") as file:
            for group in range(file.num_row_groups):
                span = file.metadata.row_group(group).column(0).statistics
                if ((wanted >= span.min) & (wanted <= span.max)).any():
                    rows = file.read_row_group(group, use_threads=False)
                    found.append(rows.filter(pc.is_in(rows["key"], pa.array(wanted))))
    if not len(hits := pa.concat_tables(found)):
        return []
    with _opened(release, f"{FILE_NAMES}.parquet") as file:
        names = file.read(use_threads=False)["name"].take(hits["file"])
    return sorted(set(map(Place, names.to_pylist(), hits["row"].to_pylist())))


def rows_at(release: Release, places: Iterable[Place]) -> Iterator[dict[str, Any]]:
    """Reads only the row groups that hold them. The places must be in order."""
    for name, own in groupby(places, lambda place: place.file):
        rows, first = np.array([place.row for place in own]), 0
        with _opened(release, name) as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                if len(inside := rows[(rows >= first) & (rows < first + size)]):
                    table = file.read_row_group(group, use_threads=False)
                    yield from table.take(inside - first).to_pylist()
                first += size


def holds(release: Release, takedowns: Takedowns) -> bool:
    """Whether any text that has been taken down is in the release."""
    if not takedowns:
        return False
    samples = [sample for each in release.pieces for sample in each.profile.figures.samples]
    if any(takedowns.covers(sample.url, sample.domain) for sample in samples if sample.excerpt):
        return True
    pages = [page_key(host, path) for host, paths in takedowns.pages.items() for path in paths]
    keys = [*pages, *map(domain_key, takedowns.hosts)]
    return any(place.is_document for piece in release.pieces for place in find(piece, keys))


@contextmanager
def _opened(release: Release, name: str) -> Iterator[Any]:
    key = f"{release.version.folder}/{name}"
    try:
        yield open_in_place(release.store, key)
    except (pa.ArrowException, OSError):
        raise CrawlsiftError(f"{release.store.locate(key)} is damaged.") from None
