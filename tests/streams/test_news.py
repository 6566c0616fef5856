"""CC-NEWS, from a mirror on loopback."""

import gzip

import pytest

from archives import gzipped
from corpus import rows_of
from crawlsift import CrawlsiftError
from faults import page
from streaming import drain


class News:
    def __init__(self, web, store, monkeypatch):
        self._web, self._store, self._patch = web, store, monkeypatch
        self._listed = {}

    def add(self, month, name, content):
        folder = f"crawl-data/CC-NEWS/{month.replace('-', '/')}"
        self._listed.setdefault(month, []).append(key := f"{folder}/CC-NEWS-{name}.warc.gz")
        listing = "\n".join(sorted(self._listed[month])).encode()
        self._web.files[f"{folder}/warc.paths.gz"] = gzip.compress(listing)
        if content:
            self._web.files[key] = content
        return key

    def take(self, month, source="CC-NEWS-2024-12", **options):
        self._patch.setattr("crawlsift.streams.news.this_month", lambda: month)
        return drain(source, self._store, overrides={"discover.base": self._web.url}, **options)


@pytest.fixture
def news(web, tmp_path, monkeypatch):
    return News(web, tmp_path, monkeypatch)


def warc(*seeds):
    return gzipped(map(page, seeds))


def kept(release):
    return sorted(int(row["url"].rpartition("/")[2]) for row in rows_of(release.documents()))


def test_each_file_is_taken_once_across_months_however_late(news, web):
    first = news.add("2024-12", "10", warc(1, 2))
    promised = news.add("2024-12", "20", None)
    release = news.take("2024-12", "cc-news")
    assert (release.name, kept(release)) == ("CC-NEWS", [1, 2])
    # The new month has no listing yet.
    assert news.take("2025-01").version == release.version

    web.files[promised] = warc(3)
    news.add("2025-01", "30", warc(2, 4))
    news.add("2025-01", "40", b"<html>A page of errors.")
    assert kept(news.take("2025-01")) == [1, 2, 3, 4]

    news.add("2024-12", "05", warc(5))
    news.add("2025-02", "50", warc(6))
    release = news.take("2025-02")
    assert kept(release) == [1, 2, 3, 4, 5, 6]
    assert release.manifest.pages == 8
    rejected = sorted((row["reason"], row["file_path"][-10:]) for row in rows_of(release.ledger()))
    assert [reason for reason, _ in rejected] == ["repeated_id", "unreadable_file"]
    assert rejected[1][1] == "40.warc.gz"
    assert {row["dump"] for row in rows_of(release.documents())} == {"CC-NEWS"}
    assert list(release.manifest.stream.position["files"]) == ["2025-01", "2025-02"]
    assert web.requests[first] == 2  # Whether it is there, and the download.


def test_a_refusal_or_a_missing_month_is_not_taken_for_no_news(news, web):
    with pytest.raises(CrawlsiftError, match=r"no listing at .*2024/12.*--skip-lost"):
        news.take("2025-01")
    assert news.take("2025-01", skip_lost=True) is None
    web.statuses[news.add("2024-12", "10", warc(1))] = [403]
    with pytest.raises(CrawlsiftError, match="403"):
        news.take("2024-12", skip_lost=True)
    with pytest.raises(CrawlsiftError, match="not a month that has begun"):
        news.take("2024-11")
