"""A store in S3, or in any server that speaks it. The usual AWS variables configure it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property, partial
from http import HTTPStatus
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any

import pyarrow as pa
from botocore.exceptions import ClientError, HTTPClientError, IncompleteReadError
from botocore.exceptions import ConnectionError as NoConnectionError
from botocore.loaders import Loader
from urllib3.exceptions import HTTPError

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.storage import downloads
from crawlsift.storage.downloads import Body, SetbackError
from crawlsift.storage.failures import attempt, status_of
from crawlsift.storage.store import Content, Entry, Store

SCHEME = "s3://"
_MISSING = ("NoSuchKey", "404")
_LOST_RACE = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
_RACES = 100
_MOST_DELETIONS = 1000
"""In one request."""
_API_DESCRIPTIONS = Loader()
"""Shared, since reading them is nine tenths of the cost of a client."""


class S3(Store):
    def __init__(self, address: str) -> None:
        self.address = address.rstrip("/")
        self._bucket, _, self._prefix = f"{self.address}/".removeprefix(SCHEME).partition("/")

    def __reduce__(self) -> tuple[type["S3"], tuple[str]]:
        """Another process makes a client of its own."""
        return S3, (self.address,)

    @cached_property
    def _connect(self) -> Callable[[int], Any]:
        """Gives the client that makes this many attempts at each request."""
        from botocore.config import Config  # A run in a folder never pays for these imports.
        from botocore.session import Session

        session, lock = Session(), Lock()
        session.register_component("data_loader", _API_DESCRIPTIONS)

        @cache
        def client(attempts: int) -> Any:
            config = Config(
                retries={"mode": "standard", "total_max_attempts": attempts},
                # Some S3 servers refuse the newer checksums, and manifests carry their own.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            )
            with lock:  # Threads may share a client, but not a session.
                try:
                    return session.create_client("s3", config=config)
                except ValueError as error:
                    raise CrawlsiftError(
                        f"{error}. S3's endpoint, as in AWS_ENDPOINT_URL, looks like https://host."
                    ) from None

        return client

    @property
    def _client(self) -> Any:
        return self._connect(5)

    def get(self, key: str, within: range | None = None) -> bytes | None:
        with attempt(f"read {self.locate(key)}"), _ignoring(_MISSING), BytesIO() as file:
            downloads.receive(self.locate(key), partial(self._open, key, within), file)
            return file.getvalue()
        return None

    def put(self, key: str, data: Content) -> None:
        with attempt(f"write {self.locate(key)}"):
            # botocore takes no memoryview, and a copy could be half a gigabyte.
            self._client.put_object(**self._at(key), Body=pa.BufferReader(data))

    def update(self, key: str, change: Callable[[bytes | None], bytes]) -> bytes:
        for _ in range(_RACES):
            with attempt(f"write {self.locate(key)}"), _ignoring(_LOST_RACE):
                current, condition = None, {"IfNoneMatch": "*"}
                with _ignoring(_MISSING):
                    found = self._client.get_object(**self._at(key))
                    current, condition = found["Body"].read(), {"IfMatch": found["ETag"]}
                data = change(current)
                self._client.put_object(**self._at(key), Body=data, **condition)
                return data
        raise CrawlsiftError(f"Cannot write {self.locate(key)}: others keep changing it.")

    def delete(self, key: str) -> None:
        with attempt(f"delete {self.locate(key)}"):
            self._client.delete_object(**self._at(key))

    def purge(self, keys: Sequence[str], within: str) -> None:
        for first in range(0, len(keys), _MOST_DELETIONS):
            objects = [{"Key": self._prefix + key} for key in keys[first : first + _MOST_DELETIONS]]
            with attempt(f"delete from {self.locate(within)}"):
                done = self._client.delete_objects(Bucket=self._bucket, Delete={"Objects": objects})
            if errors := done.get("Errors"):
                raise TransientError(f"Cannot delete {errors[0]['Key']}: {errors[0]['Message']}")

    def walk(self, folder: str) -> Iterator[Entry]:
        with attempt(f"list {self.locate(folder)}"):
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=f"{self._prefix}{folder}/"):
                yield from map(self._listed, page.get("Contents", ()))

    def entry(self, key: str) -> Entry | None:
        with attempt(f"read {self.locate(key)}"), _ignoring(_MISSING):
            head = self._client.head_object(**self._at(key))
            return Entry(key, head["ContentLength"], head["ETag"], head["LastModified"])
        return None

    def children(self, folder: str) -> tuple[list[Entry], list[str]]:
        prefix = f"{self._prefix}{folder}/" if folder else self._prefix
        skip = len(self._prefix)
        with attempt(f"list {self.locate(folder)}"):
            pages = self._client.get_paginator("list_objects_v2")
            found = pages.paginate(Bucket=self._bucket, Prefix=prefix, Delimiter="/")
            listing = found.build_full_result()
        items = listing.get("Contents", ())
        files = [self._listed(item) for item in items if item["Key"] != prefix]
        folders = [item["Prefix"][skip:-1] for item in listing.get("CommonPrefixes", ())]
        return sorted(files), sorted(folders)

    def download(self, key: str, path: Path) -> None:
        """For input files, which may be larger than memory."""
        with attempt(f"download {self.locate(key)}"), path.open("wb") as file:
            downloads.receive(self.locate(key), partial(self._open, key, None), file)

    @contextmanager
    def _open(
        self, key: str, within: range | None, start: int | None, _: str | None
    ) -> Iterator[Body]:
        """Of the bytes `within`, as if they were the file. S3 has no If-Range: the ETag tells."""
        first, last = (within.start, within.stop - 1) if within else (0, "")
        span = f"bytes={first + (start or 0)}-{last}"
        part = {"Range": span} if within or start is not None else {}
        try:
            # One attempt, since botocore would come back to a busy server in under a second.
            answer = self._connect(1).get_object(**self._at(key), **part)
            with closing(answer["Body"]) as stream:
                headers = answer["ResponseMetadata"]["HTTPHeaders"]
                body = Body.of(stream.iter_chunks(downloads.CHUNK_BYTES), answer["ETag"], headers)
                if within and body.size:
                    size = min(body.size, within.stop) - first
                    body = body._replace(start=body.start - first, size=size)
                yield body
        except (HTTPClientError, IncompleteReadError, HTTPError):
            raise downloads.broken(self.locate(key)) from None
        except (NoConnectionError, ClientError) as error:
            message, status = f"Cannot read {self.locate(key)}: {error}.", status_of(error)
            if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                yield Body.beyond_the_end(start)
            elif status in (0, *downloads.BUSY, *downloads.FAILING):
                raise SetbackError(message, status) from None
            else:
                raise

    def _listed(self, item: dict[str, Any]) -> Entry:
        key = item["Key"].removeprefix(self._prefix)
        return Entry(key, item["Size"], item["ETag"], item["LastModified"])

    def _at(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + key}


@contextmanager
def _ignoring(codes: tuple[str, ...]) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response["Error"]["Code"] not in codes:
            raise
