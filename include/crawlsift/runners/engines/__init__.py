"""Engines do tasks: in this machine's processes, or on a Ray or Spark cluster."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from crawlsift.errors import CrawlsiftError, lacking

if TYPE_CHECKING:
    from crawlsift.runners.engines.engine import Engine

ENGINES = ("local", "ray", "spark")
POLITE_DOWNLOADS = 8
"""From a web server at once. Common Crawl's own downloader opens ten connections."""


def engine_named(typed: str) -> "type[Engine]":
    if (name := typed.strip().lower()) not in ENGINES:
        raise CrawlsiftError(f"There is no engine '{typed}'. Choose from: {', '.join(ENGINES)}.")
    try:
        engine: type[Engine] = resolve_name(f"{__name__}.{name}:{name.title()}")
    except ModuleNotFoundError:
        raise lacking(name, f"The {name} engine") from None
    return engine
