"""Input files on a web server."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import requests
from urllib3 import Retry
from urllib3.exceptions import HTTPError, InvalidHeader

from crawlsift.errors import CrawlsiftError, NotFoundError
from crawlsift.storage import downloads
from crawlsift.storage.downloads import Body, SetbackError

SCHEMES = ("https://", "http://")
_SECONDS_OF_SILENCE = 120
_ABOUT_RANGES = (HTTPStatus.PARTIAL_CONTENT, HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE)


def public(address: str) -> str:
    """An address as releases and messages show it: a query may be a signature."""
    return address.partition("?")[0] if address.startswith(SCHEMES) else address


def stamp(url: str) -> str:
    """What the server says of the file's version. If nothing, it is new each time."""

    def ask() -> str | None:
        # Not HEAD, which a URL signed for GET forbids. The body is left unread.
        with _request(url, {}) as response:
            tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
            return tag and f"{response.headers.get('Content-Length')} {tag}"

    return downloads.patiently(ask) or uuid.uuid4().hex


def download(url: str, path: Path) -> None:
    with path.open("wb") as file:
        downloads.receive(public(url), partial(_open, url), file)


@contextmanager
def _open(url: str, start: int | None, known: str | None) -> Iterator[Body]:
    headers = {} if start is None else {"Range": f"bytes={start}-"}
    with _request(url, headers | ({"If-Range": known} if start and known else {})) as response:
        if response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            yield Body.beyond_the_end(start)
        else:
            chunks = response.raw.stream(downloads.CHUNK_BYTES, decode_content=False)
            yield Body.of(chunks, _exact_version(response), response.headers)


def _exact_version(response: requests.Response) -> str | None:
    """A weak ETag does not vouch for the bytes."""
    tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
    return tag if tag and not tag.startswith("W/") else None


@contextmanager
def _request(url: str, headers: dict[str, str]) -> Iterator[requests.Response]:
    if "@" in url.split("/")[2]:
        raise CrawlsiftError("An address with a password would be published: use ~/.netrc.")
    usual = {"User-Agent": f"crawlsift/{version('crawlsift')}", "Accept-Encoding": "identity"}
    try:
        response = requests.get(
            url, headers=usual | headers, stream=True, timeout=_SECONDS_OF_SILENCE
        )
        with response:
            if response.status_code not in (HTTPStatus.OK, *(_ABOUT_RANGES if headers else ())):
                raise _refusal(url, response)
            yield response
    # The libraries' own messages quote the query.
    except requests.RequestException as error:
        cause = f"no answer ({type(error).__name__})"
        raise SetbackError(f"Cannot download {public(url)}: {cause}.") from None
    except HTTPError:
        raise downloads.broken(public(url)) from None


def _refusal(url: str, response: requests.Response) -> CrawlsiftError:
    status, seconds = response.status_code, 0.0
    message = f"Cannot download {public(url)}: {status} {response.reason}."
    if status in downloads.BUSY + downloads.FAILING:
        with suppress(InvalidHeader):
            seconds = Retry().get_retry_after(response.raw) or 0
        return SetbackError(message, status, seconds)
    if status == HTTPStatus.FORBIDDEN:
        message += (
            " Check your access. Common Crawl answers so after too many requests: wait, and then "
            "download fewer files at once."
        )
    return (NotFoundError if status == HTTPStatus.NOT_FOUND else CrawlsiftError)(message)
