"""A name's `current.json`: its versions, of which the last is current.

A release's files are written first, to a folder named after their content, where no reader looks.
Publishing is the one conditional write that adds them here.
"""

import json
import re
from datetime import UTC, datetime

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import FORMAT
from crawlsift.storage.files import File, Stored
from crawlsift.storage.store import Store

RELEASES = "releases"
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Version(Stored):
    number: int
    published: datetime
    manifest: File


class Pointer(Stored):
    format: int = FORMAT
    versions: list[Version]


def folder_of(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise CrawlsiftError(
            f"{name!r} cannot name a release: use up to 64 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit."
        )
    return f"{RELEASES}/{name}"


def read_versions(store: Store, name: str) -> list[Version]:
    return _parse(store.get(_key(name)), store, name)


def add_version(store: Store, name: str, manifest: File) -> Version:
    """Make a manifest current. If it already is, nothing changes."""

    def appended(current: bytes | None) -> bytes:
        versions = _parse(current, store, name)
        if not versions or versions[-1].manifest != manifest:
            now = datetime.now(UTC).replace(microsecond=0)
            versions.append(Version(number=len(versions) + 1, published=now, manifest=manifest))
        return Pointer(versions=versions).model_dump_json(indent=2).encode()

    return _parse(store.update(_key(name), appended), store, name)[-1]


def _key(name: str) -> str:
    return f"{folder_of(name)}/current.json"


def _parse(data: bytes | None, store: Store, name: str) -> list[Version]:
    if data is None:
        return []
    try:
        if json.loads(data)["format"] > FORMAT:
            raise CrawlsiftError(f"The release '{name}' is in a newer format: upgrade crawlsift.")
        return Pointer.model_validate_json(data).versions
    except (ValueError, TypeError, KeyError):
        raise CrawlsiftError(f"{store.locate(_key(name))} is damaged.") from None
