"""A name's `current.json`: its versions, of which the last is current.

A release's files are written first, to a folder named after their content, where no reader looks.
Publishing is the one conditional write that adds them here.
"""

import re
from collections.abc import Callable, Container
from datetime import datetime

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import FORMAT, Contents, Validation
from crawlsift.storage.files import File
from crawlsift.storage.store import Store
from crawlsift.storage.versioned import Versioned

RELEASES = "releases"
_NAME = re.compile(r"\w[\w.-]{0,63}")


class Drift(Validation):
    """How a version compared with an earlier one. That depends on the store, so it stands here."""

    baseline: str
    baseline_version: int


class Version(Contents):
    number: int
    published: datetime
    drift: Drift | None = None
    is_stream: bool = False


class Pointer(Versioned):
    format: int = FORMAT
    versions: list[Version]


class SupersededError(CrawlsiftError):
    pass


def folder_of(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise CrawlsiftError(
            f"{name!r} cannot name a release: use up to 64 letters, digits, '_', '-' and '.', "
            "starting with a letter or digit."
        )
    return f"{RELEASES}/{name}"


def release_names(store: Store) -> list[str]:
    """File managers and notebooks add folders of their own, such as `.ipynb_checkpoints`."""
    names = (folder.rpartition("/")[2] for folder in store.children(RELEASES)[1])
    return list(filter(_NAME.fullmatch, names))


def read_versions(store: Store, name: str) -> list[Version]:
    return _parse(store.get(_key(name)), store, name)


def add_version(store: Store, name: str, new: Version, amends: File | None = None) -> Version:
    """Make a version current, under the next number, unless its content already is.

    One that `amends` a manifest is refused if that is no longer the current one, and a stream's
    first if there is any.
    """

    def appended(versions: list[Version]) -> list[Version]:
        current = versions[-1].manifest if versions else None
        if current == new.manifest:
            return versions
        if not new.is_stream:
            refuse_stream(name, versions)
        if (amends or new.is_stream) and current != amends:
            raise SupersededError(f"'{name}' got a new version in the meantime. Start again.")
        number = versions[-1].number + 1 if versions else 1
        return [*versions, new.model_copy(update={"number": number})]

    return _change(store, name, appended)[-1]


def refuse_stream(name: str, versions: list[Version]) -> None:
    """Any other version would take the place of all its rows, and of its position."""
    if versions and versions[-1].is_stream:
        raise CrawlsiftError(f"'{name}' is a stream's release: give another name, with --name.")


def drop_versions(store: Store, name: str, folders: Container[str]) -> list[Version]:
    """Forget the superseded versions in these folders, and return the versions left."""
    return _change(
        store, name, lambda old: [v for v in old[:-1] if v.folder not in folders] + old[-1:]
    )


def _change(
    store: Store, name: str, change: Callable[[list[Version]], list[Version]]
) -> list[Version]:
    def changed(current: bytes | None) -> bytes:
        pointer = Pointer(versions=change(_parse(current, store, name)))
        return pointer.model_dump_json(indent=2).encode()

    return _parse(store.update(_key(name), changed), store, name)


def _key(name: str) -> str:
    return f"{folder_of(name)}/current.json"


def _parse(data: bytes | None, store: Store, name: str) -> list[Version]:
    return [] if data is None else Pointer.decode(data, store.locate(_key(name))).versions
