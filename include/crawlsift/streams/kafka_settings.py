"""A Kafka client's settings: librdkafka's properties, from a file and the environment."""

import os
import re
from pathlib import Path

from crawlsift.algorithms.charset import to_utf8
from crawlsift.errors import CrawlsiftError
from crawlsift.storage.failures import attempt

PREFIX = "CRAWLSIFT_KAFKA_"
_PROPERTY = re.compile(r"""([a-zA-Z][\w.]*)\s*[=:]\s*(["']?)(.*)\2""")
_PRIVATE = re.compile(r"password|secret|username|key|token|config|principal|client\.id")


def read_settings(file: str | os.PathLike[str] | None) -> dict[str, str]:
    """CRAWLSIFT_KAFKA_SASL_PASSWORD stands for `sasl.password`, and overrides the file."""
    inherited = {
        name.removeprefix(PREFIX).lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith(PREFIX)
    }
    both = (_properties(Path(file).expanduser()) if file else {}) | inherited
    return {name: value for name, value in both.items() if value}


def without_secrets(message: str, settings: dict[str, str]) -> str:
    private = (value for name, value in settings.items() if _PRIVATE.search(name))
    for value in sorted(private, key=len, reverse=True):
        message = message.replace(value, "[hidden]")
    return message


def _properties(path: Path) -> dict[str, str]:
    if not path.exists():
        raise CrawlsiftError(f"There is no file of Kafka settings at {path}.")
    with attempt(f"read {path}"):
        lines = re.split(r"\r\n?|\n", to_utf8(path.read_bytes()).decode())
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if found := _PROPERTY.fullmatch(line):
            settings[found[1].lower()] = found[3]
        elif line and line[0] not in "#!":
            # The line may hold a password, so it is not quoted.
            raise CrawlsiftError(f"Line {number} of {path} should be NAME=VALUE.")
    return settings
