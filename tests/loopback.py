"""What the made-up HTTP servers share."""

from http.server import ThreadingHTTPServer
from threading import Thread


class Server(ThreadingHTTPServer):
    """On a free port. It answers once it is entered."""

    def __init__(self, handler, path=""):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}{path}"

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Answering:
    """For a BaseHTTPRequestHandler."""

    protocol_version = "HTTP/1.1"

    def begin(self, status, headers):
        """A header that is None is left out."""
        self.send_response(status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
