"""Stores and input files by address: a local path, `s3://` or `https://`."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from crawlsift.errors import CrawlsiftError
from crawlsift.sample import sample_files
from crawlsift.storage import s3, web
from crawlsift.storage.cache import cached
from crawlsift.storage.failures import attempt
from crawlsift.storage.folder import Folder
from crawlsift.storage.scratch import scratch_folder
from crawlsift.storage.store import Entry, Store

SAMPLE = "sample://"
"""The built-in crawl's files have the same address on every machine."""


class ModelFile(NamedTuple):
    path: Path
    sha256: str


def open_store(address: str | os.PathLike[str]) -> Store:
    address = os.fspath(address)
    if address.startswith(s3.SCHEME):
        return s3.S3(address)
    if address.startswith("s3:/"):
        raise CrawlsiftError(f"'{address}' lacks a slash. Give s3://… as a string, not as a Path.")
    if "://" in address or not address:
        raise CrawlsiftError(f"'{address}' is neither a folder nor an s3:// address.")
    return Folder(address)


def entry_at(address: str) -> Entry | None:
    """The file at an absolute path or an s3:// address, if it is one."""
    folder, _, name = address.rpartition("/")
    return open_store(folder or "/").entry(name) if name and folder != "s3:/" else None


@contextmanager
def local_copy(address: str) -> Iterator[Path]:
    """A file on this machine's disk.

    Downloading first keeps connections short, and means that a broken download is never read
    as a cut-off file.
    """
    if "://" not in address:
        yield Path(address)
        return
    with scratch_folder() as scratch:
        yield _download(address, scratch / "input")


def kept_copy(address: str, stamp: str = "") -> Path:
    """A file on this machine's disk. A remote one is downloaded once for each stamp."""
    if "://" not in address:
        return Path(address).expanduser()
    return cached("downloads", address + stamp, partial(_download, address))


def model_file(address: str) -> ModelFile:
    """A model on this machine's disk. A remote one is downloaded once, to the user's cache."""
    path = kept_copy(address)
    with attempt(f"read the model {web.public(address)}"):
        return ModelFile(path, _sha256(path, path.stat().st_ctime_ns))


@cache
def _sha256(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _download(address: str, path: Path) -> Path:
    if address.startswith(s3.SCHEME):
        folder, _, name = address.rpartition("/")
        s3.S3(folder).download(name, path)
    elif address.startswith(SAMPLE):
        with attempt(f"write {path}"):
            path.write_bytes(sample_files()[address.removeprefix(SAMPLE)])
    else:
        with attempt(f"download {web.public(address)}"):
            web.download(address, path)
    return path
