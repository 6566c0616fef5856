"""Where a model is served, and the key for it. Neither is ever written to the store."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self
from urllib.parse import SplitResult, parse_qsl, quote, urlsplit

from crawlsift.errors import CrawlsiftError
from crawlsift.synthesis import CONCURRENCY, KEY_VARIABLE, RETRIES, TIMEOUT

_OPENAI = "https://api.openai.com"
_MOST_CONCURRENCY = 1024
_LEAST_SECRET = 12
"""A shorter key, such as vLLM's customary EMPTY, may well be a word in an answer."""
_PLAIN_WORDS = re.compile(r"[A-Z]?[a-z]{1,20}(?:[-_ ][A-Z]?[a-z]{1,20})*")


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(repr=False)
    concurrency: int = CONCURRENCY
    retries: int = RETRIES
    timeout: float = TIMEOUT

    @classmethod
    def of(cls, url: str, key: str | None, concurrency: int, retries: int, timeout: float) -> Self:
        """Without a key, the environment's. OpenAI's own variable is for OpenAI alone."""
        if key is None:
            key = os.environ.get(KEY_VARIABLE)
        if not key and cls(url, "").origin == _OPENAI:
            key = os.environ.get("OPENAI_API_KEY")
        return cls(url, (key or "").strip(), concurrency, retries, timeout)

    def __post_init__(self) -> None:
        """No message quotes the address or the key."""
        if "@" in self._parts.netloc:
            raise CrawlsiftError(f"Take the password out of the endpoint: set {KEY_VARIABLE}.")
        if not re.fullmatch(r"[!-~]*", self.key):
            raise CrawlsiftError("The key holds a space or a character that is not ASCII.")
        if not 1 <= self.concurrency <= _MOST_CONCURRENCY:
            raise CrawlsiftError(f"The concurrency must be from 1 to {_MOST_CONCURRENCY}.")
        if self.retries < 0 or self.timeout <= 0:
            raise CrawlsiftError("The retries must be 0 or more, and the timeout above 0.")

    @property
    def origin(self) -> str:
        """As messages name it: some gateways take their key in the path or the query."""
        return f"{self._parts.scheme}://{self._parts.netloc.lower()}"

    @property
    def base(self) -> str:
        path = self._parts.path.rstrip("/").removesuffix("/chat/completions")
        return self.origin + (path or "/v1")

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self._parts.query))

    def redacted(self, text: str, *, is_answer: bool = False) -> str:
        """A server may echo what it was sent."""
        for secret in self._secrets:
            is_plain = secret != self.key and _PLAIN_WORDS.fullmatch(secret)
            if not (is_answer and (is_plain or len(secret) < _LEAST_SECRET)):
                text = text.replace(secret, "[KEY]")
        return text

    @cached_property
    def _secrets(self) -> list[str]:
        in_path = [part for part in self._parts.path.split("/") if len(part) >= _LEAST_SECRET]
        plain = filter(None, [self.key, *self.query.values(), *in_path])
        spellings = {each for secret in plain for each in (secret, quote(secret, safe=""))}
        return sorted(spellings, key=len, reverse=True)

    @cached_property
    def _parts(self) -> SplitResult:
        try:
            parts = urlsplit(self.url.strip())
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or not re.fullmatch(r"[!-~]+", self.url.strip()):
            raise CrawlsiftError("Give the endpoint as a URL, such as http://localhost:8000/v1.")
        return parts
