"""Input files on a web server."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from shutil import copyfileobj

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from crawlsift.errors import CrawlsiftError, TransientError

SCHEMES = ("https://", "http://")
_BUSY = (429, 500, 502, 503, 504)
# Common Crawl answers 503 when it is busy, and asks for a second or more between tries.
_RETRY = Retry(
    total=8,
    connect=2,
    status_forcelist=_BUSY,
    backoff_factor=1,
    backoff_jitter=1,
    backoff_max=60,
    raise_on_status=False,
)
_SECONDS_OF_SILENCE = 120


def public(address: str) -> str:
    """An address as releases and messages show it: a query may be a signature."""
    return address.partition("?")[0] if address.startswith(SCHEMES) else address


def stamp(url: str) -> str | None:
    """What the server says of the file's version, if anything."""
    # Not HEAD, which a URL signed for GET forbids. The body is left unread.
    with _request(url) as response:
        tag = response.headers.get("ETag") or response.headers.get("Last-Modified")
        return tag and f"{response.headers.get('Content-Length')} {tag}"


def download(url: str, path: Path) -> None:
    with _request(url) as response, path.open("wb") as file:
        copyfileobj(response.raw, file, 1 << 20)


@contextmanager
def _request(url: str) -> Iterator[requests.Response]:
    if "@" in url.split("/")[2]:
        raise CrawlsiftError("An address with a password would be published: use ~/.netrc.")
    headers = {"User-Agent": f"crawlsift/{version('crawlsift')}", "Accept-Encoding": "identity"}
    failure = f"Cannot download {public(url)}"
    try:
        with requests.Session() as session:
            for scheme in SCHEMES:
                session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
            response = session.get(url, headers=headers, stream=True, timeout=_SECONDS_OF_SILENCE)
            with response:
                if response.status_code != requests.codes.ok:
                    kind = TransientError if response.status_code in _BUSY else CrawlsiftError
                    raise kind(f"{failure}: {response.status_code} {response.reason}.")
                yield response
    # The libraries' own messages quote the query.
    except requests.RequestException as error:
        raise TransientError(f"{failure}: no answer ({type(error).__name__}).") from None
    except HTTPError:
        raise TransientError(f"{failure}: the connection broke before the end.") from None
