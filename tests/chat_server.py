"""An OpenAI-compatible server on loopback that can be told to misbehave, and pages to send it."""

import json
import random
import re
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from threading import Lock
from typing import NamedTuple

from loopback import Answering, Server

_WORDS = """
    the and that with have from about people water river morning garden through window small house
    would never between children country because evening mountain together whether another winter
    should thought village always behind little weather summer before against something building
"""
_HAN = "我们的生活在这个城市里有很多学校和公园大家都喜欢春天因为天气温暖人们可以出去工作了是一为中"


class Refusal(NamedTuple):
    status: int
    body: object = ""
    headers: dict | None = None


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def prompt(self):
        return self.body["messages"][0]["content"]


def paragraph(seed, language="en", sentences=6):
    """Nonsense that passes for the language."""
    pick = random.Random(seed).choices
    if language == "zh":
        return "".join("".join(pick(_HAN, k=24)) + "。" for _ in range(sentences))
    lines = (" ".join(pick(_WORDS.split(), k=12)).capitalize() + "." for _ in range(sentences))
    return " ".join(lines)


def completion(text, finish="stop", prompt=""):
    usage = {"prompt_tokens": len(prompt) // 4, "completion_tokens": len(text or "") // 4}
    return {"choices": [{"message": {"content": text}, "finish_reason": finish}], "usage": usage}


def rewrite(prompt):
    return paragraph(prompt, "zh" if re.search("(?i)in Chinese", prompt) else "en")


class ChatServer(Server):
    request_queue_size = 256

    def __init__(self, reply=rewrite):
        super().__init__(_Handler, "/v1")
        self.reply = reply
        """From a prompt to a text, a whole body, a Refusal, or None to drop the connection."""
        self.requests = []
        self.most_at_once = self.at_once = 0
        self.lock = Lock()

    @property
    def prompts(self):
        return [request.prompt for request in self.requests]

    def handle_error(self, *_):
        """The client was killed."""


class _Handler(Answering, BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_GET(self):
        self._send(200, {"data": [{"id": "tiny"}]})

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, dict(self.headers), body, time.monotonic())
        with server.lock:
            server.requests.append(request)
            server.at_once += 1
            server.most_at_once = max(server.most_at_once, server.at_once)
        reply = server.reply(request.prompt)
        with server.lock:
            server.at_once -= 1
        if reply is None:
            self.close_connection = True
        elif isinstance(reply, Refusal):
            self._send(*reply)
        else:
            self._send(
                200, completion(reply, prompt=request.prompt) if isinstance(reply, str) else reply
            )

    def _send(self, status, body, headers=None):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        with suppress(ConnectionError):
            self.begin(status, {"Content-Length": len(data), **(headers or {})})
            self.wfile.write(data)
