"""Small WARC and ARC files for tests."""

import gzip
import uuid

DATE = "2024-05-18T01:58:10Z"


def _lines(first, fields):
    named = (f"{name}: {value}" for name, value in fields.items() if value is not None)
    return "\r\n".join([first, *named, "", ""]).encode()


def _bytes(content):
    return content.encode() if isinstance(content, str) else content


def record_id(url, kind="response"):
    return f"<urn:uuid:{uuid.uuid5(uuid.NAMESPACE_URL, f'{kind} {url}')}>"


def record(kind, block, url=None, fields=None):
    """One WARC record. `fields` add to its headers or replace them; None removes one."""
    block = _bytes(block)
    usual = {
        "WARC-Type": kind,
        "WARC-Record-ID": record_id(url, kind),
        "WARC-Date": DATE,
        "WARC-Target-URI": url,
        "Content-Length": len(block),
    }
    return _lines("WARC/1.0", usual | (fields or {})) + block + b"\r\n\r\n"


def http(body, headers=None, status=200):
    usual = {"Content-Type": "text/html"}
    return _lines(f"HTTP/1.1 {status} Reason", usual | (headers or {})) + _bytes(body)


def response(url, body, headers=None, status=200, fields=None):
    usual = {"Content-Type": "application/http; msgtype=response"}
    return record("response", http(body, headers, status), url, usual | (fields or {}))


def request(url):
    return record("request", "GET / HTTP/1.1\r\n\r\n", url)


def conversion(url, text):
    return record("conversion", text, url, {"Content-Type": "text/plain"})


def warcinfo(dump):
    return record("warcinfo", f"isPartOf: {dump}\r\n")


def arc_record(url, block, length=None):
    length = len(block) if length is None else length
    return f"{url} 192.0.2.1 20080509190241 text/html {length}\n".encode() + block + b"\n"


def arc_info():
    return arc_record("filedesc://test.arc", b"1 0 Test\n")


def gzipped(records):
    """One gzip member for each record, as Common Crawl packs them."""
    return b"".join(gzip.compress(each, mtime=0) for each in records)


def write_warc(path, records):
    path.write_bytes(gzipped(records))
    return path
