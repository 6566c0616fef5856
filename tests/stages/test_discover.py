import gzip

import numpy as np
import pytest

import crawlsift
from corpus import rows_of, run, write_rows
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.sections import DiscoverSettings
from crawlsift.stages.discover import NoListingError, discover, spread
from crawlsift.storage.sources import open_store

KEYS = [f"crawl-data/CC-MAIN-2025-33/segments/{n // 10}/warc/{n:03}.warc.gz" for n in range(30)]


def found(*inputs, base="/nowhere", max_files=None, **settings):
    sources = discover([*map(str, inputs)], DiscoverSettings(base=base, **settings), max_files, ())
    return [source.address for source in sources]


@pytest.fixture(params=["folder", "s3"])
def place(request, tmp_path):
    store = open_store(request.getfixturevalue("bucket") if request.param == "s3" else tmp_path)
    names = "a.warc.gz B.JSONL deep/c.parquet deep/d.warc.wet.gz LICENSE info.json ._a.warc.gz"
    for name in names.split():
        store.put(f"in/{name}", b"-")
    return store


def test_a_folder_gives_its_data_files_at_any_depth(place):
    names = ["B.JSONL", "a.warc.gz", "deep/c.parquet", "deep/d.warc.wet.gz"]
    assert found(place.locate("in")) == [place.locate(f"in/{name}") for name in names]
    assert found(place.locate("in/")) == found(place.locate("i*")) == found(place.address)


def test_files_and_patterns_are_taken_whatever_their_suffix_and_only_once(place):
    inputs = [place.locate(name) for name in ("in/info.json", "in/*.gz", "in/a.warc.gz", "in/LI*")]
    expected = ["LICENSE", "a.warc.gz", "info.json"]
    assert found(*inputs) == [place.locate(f"in/{name}") for name in expected]


@pytest.mark.parametrize("name", ["in/missing.warc.gz", "in/*.arc", "elsewhere"])
def test_an_input_that_names_nothing_is_an_error(place, name):
    is_missing_path = "://" not in place.address and "*" not in name
    message = "is no file or folder" if is_missing_path else "There is no WARC"
    with pytest.raises(CrawlsiftError, match=message):
        found(place.locate("in/a.warc.gz"), place.locate(name))


def test_brackets_in_a_real_name_are_not_a_pattern(tmp_path):
    file = tmp_path / "set [1]" / "a[1].warc"
    file.parent.mkdir()
    file.touch()
    assert found(file) == found(file.parent) == found(file.parent / "*.warc") == [str(file)]


def test_a_crawl_id_becomes_its_listing_without_a_request_for_each_file(web):
    web.files["cc/crawl-data/CC-MAIN-2025-33/warc.paths.gz"] = gzip.compress(
        "\n".join(KEYS).encode()
    )
    addresses = found("cc-main-2025-33", base=f"{web.url}/cc/")
    assert addresses == [f"{web.url}/cc/{key}" for key in KEYS]
    assert web.requests.total() == 1


def test_crawls_are_found_in_s3_as_wet_files_and_by_news_month(bucket):
    store = open_store(bucket)
    store.put("crawl-data/CC-MAIN-2025-33/wet.paths.gz", gzip.compress(b"crawl-data/a.wet.gz\n"))
    store.put("crawl-data/CC-NEWS/2025/01/warc.paths.gz", gzip.compress(b"crawl-data/b.warc.gz\n"))
    assert found("CC-MAIN-2025-33", base=bucket, kind="wet") == [f"{bucket}/crawl-data/a.wet.gz"]
    assert found("CC-NEWS-2025-01", base=bucket) == [f"{bucket}/crawl-data/b.warc.gz"]


def test_an_unknown_crawl_is_an_error(web):
    with pytest.raises(CrawlsiftError, match=r"CC-MAIN-2025-99/warc\.paths\.gz: 404"):
        found("CC-MAIN-2025-99", base=web.url)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_listing_names_files_beside_it_or_anywhere(tmp_path, encoding):
    files = [tmp_path / "a b.warc", tmp_path / "数据.warc"]
    for file in files:
        file.touch()
    listing = tmp_path / "mine.txt"
    listing.write_bytes(f"a b.warc \r\n\r\n# a note\r\n{files[1]}".encode(encoding))
    assert found(listing) == [*map(str, files)]
    files[0].unlink()
    with pytest.raises(CrawlsiftError, match=r"no file at .*a b\.warc.* lists files"):
        found(listing)


def test_a_sample_is_spread_evenly_and_grows_by_adding():
    items = [f"{n:05}" for n in range(10_000)]
    small, large = spread(items, 10), spread(items, 100)
    assert len(small) == 10
    assert set(small) < set(large)
    assert np.diff([0, *map(int, large), 10_000]).max() < 2 * 100
    assert spread(items[:3], 10) == items[:3]


def test_a_real_listing_is_sampled_across_its_segments(data):
    listing = data / "listings/CC-MAIN-2025-33.warc.paths.gz"
    assert len(found(listing, base="s3://mirror")) == 100_000
    sample = found(listing, base="s3://mirror", max_files=20)
    assert len({address.split("/")[6] for address in sample}) == 20


def test_arc_crawls_are_searched_for_and_faulty_segments_left_out(place):
    old, segments = "crawl-001/2008/06/19/0/1_0.arc.gz", "parse-output/segment"
    for key in (
        old,
        f"{segments}/1/a.arc.gz",
        f"{segments}/1/textData-0",
        f"{segments}/2/b.arc.gz",
    ):
        place.put(key, b"-")
    place.put("parse-output/valid_segments.txt", b"1\n")
    assert found("CC-MAIN-2008-2009", base=place.address) == [place.locate(old)]
    assert found("CC-MAIN-2012", base=place.address) == [place.locate(f"{segments}/1/a.arc.gz")]


def test_an_arc_crawls_rows_are_named_after_it(tmp_path):
    path = write_rows(tmp_path / "crawl-002/2010/a.jsonl", ["Some text."])
    (row,) = rows_of(run(path, tmp_path / "store", "extract").documents())
    assert row["dump"] == "CC-MAIN-2009-2010"


def test_an_arc_crawl_cannot_be_found_on_a_web_server_or_as_wet_files(web):
    for settings in ({"base": web.url}, {"kind": "wet"}):
        with pytest.raises(NoListingError, match="s3://commoncrawl"):
            found("CC-MAIN-2009-2010", **settings)
    assert not web.requests


def test_a_store_and_a_release_are_not_taken_for_one_another(tmp_path):
    release = crawlsift.run("sample", tmp_path, recipe="extract", workers=1)
    with pytest.raises(CrawlsiftError, match=f"is a store.*such as {release.location}"):
        found(tmp_path)
    with pytest.raises(CrawlsiftError, match=f"Give the store itself: {tmp_path}$"):
        crawlsift.open_release(release.location)
