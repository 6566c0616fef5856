"""A store's `takedowns.json`: the domains and pages that none of its releases may hold."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Self

import pyarrow as pa

from crawlsift.algorithms.addresses import domains_of, page_name, url_parts
from crawlsift.algorithms.charset import to_utf8
from crawlsift.algorithms.domains import registered_domain
from crawlsift.algorithms.pii.urls import fully_masked
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import FORMAT, TAKEDOWNS
from crawlsift.storage.store import Store
from crawlsift.storage.versioned import Versioned

TAKEDOWN = "takedown"
"""The ledger's reason."""

_HOST = re.compile(r"[\w-]+(\.[\w-]+)+|\[[\da-f:.]+\]", re.ASCII)


class Takedowns(Versioned):
    format: int = FORMAT
    domains: tuple[str, ...] = ()
    """Each stands for its subdomains too, but `www.a.com` only for itself and `a.com`."""
    urls: tuple[str, ...] = ()
    """With personal details masked, as they are in releases."""

    @classmethod
    def read(cls, store: Store) -> Self:
        return cls._parse(store.get(TAKEDOWNS), store)

    @classmethod
    def record(cls, store: Store, domains: Iterable[str], urls: Iterable[str]) -> Self:
        """Add to a store's list. Nothing is added unless every entry is sound."""
        new_domains, new_urls = set(map(_domain, domains)), set(map(_url, urls))

        def extended(data: bytes | None) -> bytes:
            old = cls._parse(data, store)
            both = cls(
                domains=tuple(sorted({*old.domains, *new_domains})),
                urls=tuple(sorted({*old.urls, *new_urls})),
            )
            return both.model_dump_json(indent=2).encode()

        return cls._parse(store.update(TAKEDOWNS, extended), store)

    def __bool__(self) -> bool:
        return bool(self.domains or self.urls)

    def covers(self, url: str | None, domain: str | None = None) -> bool:
        host = page_name(url)[0] if url else ""
        if self.hosts:
            names = [f"www.{host}", *domains_of(host), *domains_of(page_name(domain or "")[0])]
            if not self.hosts.isdisjoint(names):
                return True
        # Masking is slow, and changes the host only where it takes `user@host` for an address.
        if url and (host in self.pages or "@" in url):
            host, path = masked_name(url)
            return path in self.pages.get(host, ())
        return False

    @cached_property
    def hosts(self) -> frozenset[str]:
        return frozenset(map(_host, self.domains))

    @cached_property
    def pages(self) -> dict[str, set[str]]:
        """Paths by host."""
        pages: dict[str, set[str]] = {}
        for host, path in map(page_name, self.urls):
            pages.setdefault(host, set()).add(path)
        return pages

    @classmethod
    def _parse(cls, data: bytes | None, store: Store) -> Self:
        # To undo a takedown, people edit the file.
        return cls() if data is None else cls.decode(to_utf8(data), store.locate(TAKEDOWNS))


def masked_name(url: str) -> tuple[str, str]:
    return page_name(_masked(url))


def _masked(url: str) -> str:
    return str(fully_masked(pa.array([url]))[0])


def _host(domain: str) -> str:
    return url_parts(domain.strip().removeprefix("*"))[0]


def _domain(typed: str) -> str:
    host = _host(typed)
    if page_name(typed)[1]:
        raise CrawlsiftError(f"'{typed}' is a page. Give it as a URL, or give its domain alone.")
    if not _HOST.fullmatch(host) or not registered_domain(host):
        raise CrawlsiftError(f"'{typed}' is not one site's domain, such as example.com.")
    return host


def _url(typed: str) -> str:
    if not _HOST.fullmatch(page_name(typed)[0]):
        raise CrawlsiftError(f"'{typed}' is not a page's URL, such as https://example.com/page.")
    return _masked(typed.strip())
