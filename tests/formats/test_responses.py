import gzip
import random
import tracemalloc
import zlib

import brotli
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from archives import http, record, response
from crawlsift.errors import BadPageError

URL = "https://example.org/"
PAGE = b"<html><body>" + b"".join(b"<p>Line %d of the page</p>\n" % n**3 for n in range(9000))


def chunked(body, size=1000):
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    return b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])


CODINGS = {
    "chunked": ({"Transfer-Encoding": "chunked"}, chunked),
    "gzip": ({"Content-Encoding": "gzip"}, lambda body: gzip.compress(body, 1)),
    "unlabelled gzip": ({}, lambda body: gzip.compress(body, 1)),
    "gzip members": (
        {"Content-Encoding": "x-gzip"},
        lambda body: gzip.compress(body[:5]) + gzip.compress(body[5:]) + b"\r\n",
    ),
    "zlib": ({"Content-Encoding": "deflate"}, zlib.compress),
    "deflate": ({"Content-Encoding": "Deflate"}, lambda body: zlib.compress(body, wbits=-15)),
    "brotli": ({"Content-Encoding": "br"}, lambda body: brotli.compress(body, quality=2)),
    "zstd": ({"Content-Encoding": "zstd"}, zstd.compress),
    "chunked gzip": (
        {"Content-Encoding": "gzip", "Transfer-Encoding": "chunked"},
        lambda body: chunked(gzip.compress(body, 1)),
    ),
}
codings = pytest.mark.parametrize(("headers", "encode"), CODINGS.values(), ids=CODINGS)


@codings
@pytest.mark.parametrize("page", [PAGE, b"<p>Hi</p>"], ids=["long", "short"])
def test_true_and_stale_headers_give_the_same_body(outcomes, headers, encode, page):
    records = response(URL, encode(page), headers) + response(URL, page, headers)
    assert outcomes(records) == [page, page]


@codings
def test_a_truncated_body_gives_its_beginning(outcomes, headers, encode):
    body = encode(PAGE)
    for size in range(len(body) * 3 // 4, len(body) - 30, len(body) // 50):
        [found] = outcomes(response(URL, body[:size], headers))
        assert PAGE.startswith(found)
        assert len(found) > len(PAGE) // 3


def test_chunks_cut_anywhere_leave_no_sizes_in_the_text(outcomes):
    page = b"<p>" + b"x" * 60
    body = chunked(page, 20)
    for size in range(8, len(body)):
        [found] = outcomes(response(URL, body[:size], {"Transfer-Encoding": "chunked"}))
        assert page.startswith(found)


@given(st.text("<>!;3ab0 \r\n\té", max_size=6), st.sampled_from(["deflate", "br", "gzip"]))
def test_no_opening_makes_a_stale_header_look_true(outcomes, opening, coding):
    page = opening.encode() + PAGE[:300]
    assert outcomes(response(URL, page, {"Content-Encoding": coding})) == [page]


@pytest.mark.parametrize("opening", [b"20\r\n", b"0\r\n"])
def test_a_page_that_opens_with_a_number_is_not_chunked(outcomes, opening):
    page = opening + PAGE
    assert outcomes(response(URL, page, {"Transfer-Encoding": "chunked"})) == [page]


@pytest.mark.parametrize("name", ["gzip", "zlib", "brotli", "zstd"])
def test_a_bomb_is_refused_in_little_memory(outcomes, name):
    headers, encode = CODINGS[name]
    bomb = response(URL, encode(b" " * (64 << 20)), headers)
    tracemalloc.start()
    found = outcomes(bomb + response(URL, PAGE))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["too_large", PAGE]
    assert peak < 24 << 20


def test_rejections_carry_their_value_and_limit(read):
    records = [response(URL, "x", status=404), response(URL, "x" * 11), response(URL, "x" * 10)]
    missing, large, fitting = (each.content for each in read(b"".join(records), 10))
    assert missing == BadPageError("http_status", 404)
    assert large == BadPageError("too_large", 11, 10)
    assert fitting.utf8 == b"x" * 10


@pytest.mark.parametrize(
    ("identified", "header", "body", "reason"),
    [
        ("text/html", "image/png", b"<p>a", None),
        ("application/pdf", "text/html", b"<p>a", "not_html"),
        ("", "Application/XHTML+xml; charset=utf-8", b"<p>a", None),
        (None, "text/plain", b"User-agent: *", "not_html"),
        (None, None, b"\n<!DOCTYPE html>a", None),
        (None, "application/octet-stream", b"<html>a", None),
        (None, None, b'{"a": 1}', "not_html"),
        (None, "text/html", random.Random(0).randbytes(2000), "binary"),
        (None, "text/html", b"%PDF-1.4\n1 0 obj", "binary"),
        (None, "text/html", b"<p>One stray \0 byte</p>", None),
        (None, "text/html", b"\r\n", "empty"),
        (None, "text/html", b"\x1f\x8b\x08" + bytes(7) + b"\xff" * 30, "damaged"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_html_is_a_page(outcomes, identified, header, body, reason):
    fields = {"WARC-Identified-Payload-Type": identified}
    assert outcomes(response(URL, body, {"Content-Type": header}, fields=fields)) == [
        reason or body
    ]


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        (b"HTTP/1.1 100 Continue\r\n\r\n" + http("<p>a"), b"<p>a"),
        (b"HTTP/1.0 200\ncontent-type:text/html\n\n<p>a", b"<p>a"),
        (http(b"\r\n" + "<p>é".encode("utf-16")), "<p>é".encode()),
        (http(b"<p>\xe4\xe0", {"Content-Type": 'text/html;Charset="cp1251"'}), "<p>да".encode()),
        (b"HTTP/1.1 200 OK\r\nServer: x\r\n", "empty"),
        (http("<p>a", {"Cookie": "x" * 300_000}), "malformed"),
        (b"no status line", "malformed"),
    ],
    ids=range(7),
)
def test_unusual_http_heads(outcomes, block, expected):
    fields = {"Content-Type": "application/http; msgtype=response"}
    assert outcomes(record("response", block, URL, fields)) == [expected]
