"""A web server on loopback that can be told to misbehave."""

import zlib
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class WebServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}
        self.statuses = {}
        """For a path, what to answer first, one status for each request."""
        self.broken = set()
        """Paths whose connection drops halfway."""
        self.tagged = True
        self.requests = Counter()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, self.path.lstrip("/").partition("?")[0]
        server.requests[path] += 1
        if server.statuses.get(path):
            return self.send_error(server.statuses[path].pop(0))
        if path not in server.files:
            return self.send_error(404)
        body = server.files[path]
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        if server.tagged:
            self.send_header("ETag", f'"{zlib.crc32(body)}"')
        self.end_headers()
        return self.wfile.write(body[: len(body) // 2] if path in server.broken else body)

    def log_message(self, *_):
        pass
