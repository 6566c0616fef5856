"""The pages that `crawl.yaml` lists, packed as Common Crawl packs them."""

import gzip
from collections.abc import Iterator
from datetime import datetime, timedelta
from http import HTTPStatus
from importlib.resources import files
from string import Template
from typing import Literal
from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

from pydantic import BaseModel, TypeAdapter
from ruamel.yaml import YAML

_START = datetime(2024, 6, 15, 12)


class Response(BaseModel, extra="forbid"):
    url: str
    page: str
    fate: Literal["kept", "masked", "extract", "filter", "dedup"]
    layout: str | None = None
    edits: dict[str, str] = {}
    status: HTTPStatus = HTTPStatus.OK
    type: str = "text/html"
    charset: str = "utf-8"

    def body(self) -> bytes:
        text = _read(f"pages/{self.page}")
        for old, new in self.edits.items():
            text = text.replace(old, new)
        if self.layout:
            text = Template(_read(f"layouts/{self.layout}.html")).substitute(
                content=text,
                title=text.partition("</h1>")[0].removeprefix("<h1>"),
                host=urlsplit(self.url).hostname,
                charset=self.charset,
            )
        return text.encode(self.charset, "xmlcharrefreplace")


def sample_responses() -> dict[str, list[Response]]:
    """The responses in each file, by the file's name."""
    return TypeAdapter(dict[str, list[Response]]).validate_python(
        YAML(typ="safe").load(_read("crawl.yaml"))
    )


def sample_files() -> dict[str, bytes]:
    """The content of each `.warc.gz` file, by its name."""
    return {
        name: b"".join(_records(name, responses, _START + timedelta(hours=hour)))
        for hour, (name, responses) in enumerate(sample_responses().items())
    }


def _read(name: str) -> str:
    return files("crawlsift.sample").joinpath(name).read_text("utf-8")


def _records(name: str, responses: list[Response], date: datetime) -> Iterator[bytes]:
    about = {"WARC-Filename": name, "Content-Type": "application/warc-fields"}
    yield _record("warcinfo", name, date, about, b"isPartOf: sample\r\n")
    for response in responses:
        url, status, body = urlsplit(response.url), response.status, response.body()
        target = response.url.removeprefix(f"{url.scheme}://{url.netloc}")
        messages = {
            "request": _message(f"GET {target} HTTP/1.1", {"Host": url.netloc}, b""),
            "response": _message(
                f"HTTP/1.1 {status.value} {status.phrase}",
                {"Content-Type": response.type, "Content-Length": str(len(body))},
                body,
            ),
        }
        for kind, message in messages.items():
            headers = {
                "WARC-Target-URI": response.url,
                "Content-Type": f"application/http; msgtype={kind}",
            }
            yield _record(kind, response.url, date, headers, message)


def _record(kind: str, subject: str, date: datetime, extra: dict[str, str], block: bytes) -> bytes:
    headers = {
        "WARC-Type": kind,
        "WARC-Date": f"{date.isoformat()}Z",
        "WARC-Record-ID": f"<{uuid5(NAMESPACE_URL, f'{subject}#{kind}').urn}>",
        **extra,
        "Content-Length": str(len(block)),
    }
    return gzip.compress(_message("WARC/1.0", headers, block) + b"\r\n\r\n", mtime=0)


def _message(first_line: str, headers: dict[str, str], body: bytes) -> bytes:
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode() + body
