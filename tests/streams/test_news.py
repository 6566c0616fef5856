"""CC-NEWS, from a mirror on loopback."""

import gzip
from threading import Event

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


def test_it_stops_when_told_though_files_are_left(news):
    for number in range(3):
        news.add("2024-12", f"{number}0", warc(number))
    stop = Event()
    release = news.take("2024-12", batch_size=1, stop=stop, on_version=lambda _: stop.set())
    assert kept(release) == [0]


def test_a_mirror_that_is_away_at_the_start_is_not_waited_for(news, web):
    news.add("2024-12", "10", warc(1))
    web.statuses["crawl-data/CC-NEWS/2024/12/warc.paths.gz"] = [500] * 4
    with pytest.raises(CrawlsiftError, match="500"):
        news.take("2024-12", to_end=False)
