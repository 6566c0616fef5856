"""Getting a whole file out of a server that may be busy, and over a connection that may drop."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from time import sleep
from typing import BinaryIO, NamedTuple, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential_jitter

from crawlsift.errors import CrawlsiftError, TransientError

T = TypeVar("T")

CHUNK_BYTES = 1 << 20
BUSY = (429, 503)
FAILING = (408, 500, 502, 504)

# Common Crawl's overloads are long, and it asks for a second or more between tries.
_BACKOFF = wait_exponential_jitter(max=120)
_MOST_SECONDS_BUSY = 3600
_MOST_FAILURES = 4
"""In a row, without a new byte. Few, since the address may simply be wrong."""

_log = logging.getLogger(__name__)


class SetbackError(TransientError):
    """A request failed in a way that the next one may not."""

    def __init__(self, message: str, status: int = 0, least_wait: float = 0) -> None:
        super().__init__(message)
        self.status, self.least_wait = status, least_wait


class Body(NamedTuple):
    """What a server sends of a file."""

    chunks: Iterable[bytes]
    version: str | None
    """Without one, two answers cannot be known to be of the same file."""
    start: int
    size: int | None
    """Of the whole file."""
    marks_its_end: bool

    @classmethod
    def beyond_the_end(cls, start: int | None) -> "Body":
        """What a 416 amounts to."""
        return cls([], None, start or 0, start or 0, marks_its_end=True)

    @classmethod
    def of(cls, chunks: Iterable[bytes], version: str | None, headers: Mapping[str, str]) -> "Body":
        span, _, size = headers.get("content-range", "").removeprefix("bytes ").partition("/")
        start, size = span.partition("-")[0], size or headers.get("content-length", "")
        return cls(
            chunks,
            version,
            start=_number(start) or 0,
            size=_number(size),
            marks_its_end=not span and headers.get("transfer-encoding", "").lower() == "chunked",
        )


def _number(digits: str) -> int | None:
    return int(digits) if digits.isdecimal() and len(digits) < 20 else None


Opener = Callable[[int | None, str | None], AbstractContextManager[Body]]
"""Asks for a file whole, or from an offset on if it is still of that version."""


@dataclass
class _Patience:
    """Only setbacks since the last progress count."""

    setbacks: int = 0
    failures: int = 0
    waited: float = 0

    def renew(self) -> None:
        self.setbacks, self.failures, self.waited = 0, 0, 0

    def call(self, request: Callable[[], T]) -> T:
        return Retrying(
            retry=retry_if_exception_type(SetbackError),
            wait=self._wait,
            stop=lambda _: self.failures >= _MOST_FAILURES or self.waited > _MOST_SECONDS_BUSY,
            before_sleep=lambda state: _log.warning(
                "%s Trying again in %.0f s.", _setback(state), state.upcoming_sleep
            ),
            sleep=sleep,
            reraise=True,
        )(request)

    def _wait(self, state: RetryCallState) -> float:
        error = _setback(state)
        self.setbacks = state.attempt_number = self.setbacks + 1
        self.failures = 0 if error.status in BUSY else self.failures + 1
        seconds = max(_BACKOFF(state), error.least_wait)
        self.waited += seconds
        return seconds


def patiently(request: Callable[[], T]) -> T:
    return _Patience().call(request)


def receive(name: str, open_from: Opener, file: BinaryIO) -> None:
    """Fill an empty file, resuming after each setback. It never mixes two versions."""
    patience, furthest = _Patience(), 0
    version: str | None = None

    def resume() -> None:
        nonlocal version, furthest
        with _delimited(name, open_from, file.tell() if version else 0, version) as body:
            if body.start and (body.start, body.version) != (file.tell(), version):
                version = None
                raise SetbackError(f"Cannot download {name}: it changed on the way.")
            version = body.version
            file.truncate(file.seek(body.start))
            for chunk in body.chunks:
                file.write(chunk)
                if file.tell() > furthest:
                    furthest = file.tell()
                    patience.renew()
        if body.size not in (None, file.tell()):
            raise broken(name)

    patience.call(resume)


@contextmanager
def _delimited(name: str, open_from: Opener, start: int, version: str | None) -> Iterator[Body]:
    # Common Crawl serves whole files best, so a range is asked for only when it is needed: to
    # resume, or because the answer to one gives the file's size.
    for asked in (start or None, 0):
        with open_from(asked, version) as body:
            if body.size is not None or body.marks_its_end:
                yield body
                return
    raise CrawlsiftError(
        f"Cannot download {name}: the server does not say where the file ends, so a dropped "
        "connection would pass for the end. Download it yourself, check it, and name the copy."
    )


def broken(name: str) -> SetbackError:
    return SetbackError(f"Cannot download {name}: the connection broke before the end.")


def _setback(state: RetryCallState) -> SetbackError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, SetbackError)
    return error
