"""From a record's block to its page: the HTTP status, the media type and the charset."""

import re

from crawlsift.algorithms.charset import is_binary, to_utf8
from crawlsift.errors import BadPageError
from crawlsift.formats.bodies import decode_body
from crawlsift.formats.records import Headers, Html

HEAD_BYTES = 1 << 18
"""The most that a status line and its headers may take."""

_HEAD = re.compile(
    rb"\s*+(?:HTTP/\S++ ++1\d\d.*+\n(?:[^\r\n].*+\n)*+\r?\n(?=HTTP/))*+"  # 100 Continue
    rb"(?P<head>HTTP/\S++ ++(?P<status>\d{3}).*+(?:\n(?!\r?\n).*+)*+)(?:\n\r?\n|\Z)"
    # The crawl of August 2018 has a line break too many, which would hide a byte order mark.
    rb"(?:\r\n(?=\xef\xbb\xbf|\xff\xfe|\xfe\xff))?"
)
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_CHARSET = re.compile(r"""charset\s*=[\s"']*([\w:.-]+)""", re.IGNORECASE)
_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_VAGUE_TYPES = {"application/octet-stream", "application/unknown", "unknown/unknown"}
_HTML_TAG = re.compile(
    rb"<(?:!doctype\s+html|html|head|body|title|meta|script|div|table|h1|p|a|br)[\s>]", re.I
)


def page_of(kind: str, fields: Headers, block: bytes, size: int, limit: int) -> Html | str:
    """The page in a response, resource or conversion of `size` bytes, or BadPageError."""
    headers, start = Headers(), 0
    content_type = fields.get("Content-Type")
    if kind == "response" and (head := _HEAD.match(block, 0, HEAD_BYTES)):
        if head["status"] != b"200":
            raise BadPageError("http_status", int(head["status"]))
        headers, start = Headers(head["head"]), head.end()
        content_type = headers.get("Content-Type")
    if content_type.startswith("application/http") or start == HEAD_BYTES:
        raise BadPageError("malformed")

    media_type = _media_type(fields.get("WARC-Identified-Payload-Type"), content_type)
    # A plain-text response is a robots.txt or the like, while stored text is meant as a document.
    is_text = kind != "response" and media_type == "text/plain"
    is_text |= kind == "conversion" and _media_type(content_type) in (None, "text/plain")
    if media_type and media_type not in _HTML_TYPES and not is_text:
        raise BadPageError("not_html")
    if size - start > limit:
        raise BadPageError("too_large", size - start, limit)

    body = decode_body(block[start:], headers, limit)
    if is_binary(body):
        raise BadPageError("binary")
    charset = _CHARSET.search(content_type)
    utf8 = to_utf8(body, charset[1] if charset else None)
    if not utf8 or utf8.isspace():
        raise BadPageError("empty")
    if is_text:
        return utf8.decode()
    if not media_type and not _HTML_TAG.search(utf8, 0, 1024):
        raise BadPageError("not_html")
    return Html(utf8, headers)


def has_stated_length(block: bytes) -> bool:
    """Whether a response is as long as its own Content-Length says, but for a line break."""
    head = _HEAD.match(block, 0, HEAD_BYTES)
    if head is None:
        return False
    body = block[head.end() :]
    sizes = {str(len(body.removesuffix(separator))) for separator in (b"\n", b"\r\n\r\n")}
    return Headers(head["head"]).get("Content-Length") in sizes


def _media_type(*labels: str) -> str | None:
    """The type in the first label that says something."""
    for label in labels:
        if (found := _MEDIA_TYPE.search(label.lower(), 0, 200)) and found[0] not in _VAGUE_TYPES:
            return found[0]
    return None
