"""A web server on loopback that can be told to misbehave. It passes for S3 in reads, too."""

import re
import time
import zlib
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from loopback import Answering, Server


class WebServer(Server):
    def __init__(self):
        super().__init__(_Handler)
        self.files = {}
        self.statuses = {}
        """For a path, what to answer first, one status for each request."""
        self.retry_after = None
        self.broken = set()
        """Paths whose connection always drops halfway through the file."""
        self.drops = {}
        """For a path, after how many bytes of body each of its first answers is dropped."""
        self.on_drop = lambda: None
        self.held = set()
        """Paths that get no answer for as long as they are in here."""
        self.tagged = True
        self.honours = {"Range", "If-Range"}
        self.framing = "length"
        """What shows where a body ends: its "length", its "chunks", or only the "close"."""
        self.requests = Counter()
        self.headers = []
        """Of each request."""
        self.waits = []
        """The seconds that this process would have slept between tries, under the `web` fixture."""

    def __exit__(self, *_):
        self.held.clear()
        super().__exit__()


class _Handler(Answering, BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.lstrip("/").partition("?")[0]
        server.requests[path] += 1
        server.headers.append(self.headers)
        while path in server.held:
            time.sleep(0.05)
        if server.statuses.get(path):
            return self.begin(server.statuses[path].pop(0), {"Retry-After": server.retry_after})
        if path not in server.files:
            return self.begin(404, {})
        file = server.files[path]
        tag = f'"{zlib.crc32(file)}"' if server.tagged else None
        asked = {name: self.headers[name] for name in server.honours if name in self.headers}
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", asked.get("Range", ""))
        status, start, body, headers = 200, 0, file, {"ETag": tag}
        if span and asked.get("If-Range", tag) == tag:
            status, start = 206, int(span[1])
            if not (body := file[start : int(span[2] or len(file)) + 1]):
                return self.begin(416, {})
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(file)}"
        sent = len(file) // 2 - start if path in server.broken else None
        if server.drops.get(path):
            sent = server.drops[path].pop(0)
            server.on_drop()
        headers["Content-Length"] = len(body) if server.framing == "length" else None
        headers["Transfer-Encoding"] = "chunked" if server.framing == "chunks" else None
        with suppress(ConnectionError):  # The client wanted only the headers, or was killed.
            self.begin(status, headers)
            self._send(body[:sent], is_whole=sent is None)
        return None

    def begin(self, status, headers):
        super().begin(status, {"Connection": "close", "Content-Length": 0} | headers)

    def _send(self, data, is_whole):
        if self.server.framing == "chunks":
            chunks = [data] * bool(data) + [b""] * is_whole
            data = b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks)
        self.wfile.write(data)
