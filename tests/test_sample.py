import re
from io import BytesIO
from urllib.parse import urlsplit

import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType

import crawlsift
from crawlsift.sample import sample_files
from crawlsift.sample.crawl import sample_responses

RESPONSES = [response for listed in sample_responses().values() for response in listed]


def page_of(url):
    """A URL without its query, which may have been masked."""
    return url.partition("?")[0]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return crawlsift.run("sample", tmp_path_factory.mktemp("store"), workers=1)


def rows_by_page(batches):
    return {page_of(row["url"]): row for batch in batches for row in batch.to_pylist()}


def test_another_reader_finds_every_response():
    found = [
        (record.headers["WARC-Target-URI"], record.reader.read())
        for file in sample_files().values()
        for record in ArchiveIterator(BytesIO(file), record_types=WarcRecordType.response)
    ]
    assert found == [(response.url, response.body()) for response in RESPONSES]
    assert all(urlsplit(url).hostname.endswith(".example") for url, _ in found)
    assert any("节气".encode("gbk") in body for _, body in found)


def test_every_page_meets_the_fate_that_is_listed_for_it(release):
    fates = {page: row["stage"] for page, row in rows_by_page(release.ledger()).items()}
    for page, row in rows_by_page(release.documents()).items():
        fates[page] = "masked" if re.search(r"\[[A-Z_]+\]", row["text"]) else "kept"
    # Either of two copies may be the one that stays.
    met = [(response.page, fates[page_of(response.url)]) for response in RESPONSES]
    assert sorted(met) == sorted((response.page, response.fate) for response in RESPONSES)


def test_the_details_are_masked_and_the_order_number_is_not(release):
    documents = rows_by_page(release.documents())
    english = documents["https://hall.example/repair-cafe"]
    chinese = documents["https://tushu.example/notice/7.html"]
    assert re.findall(r"\[(\w+)\]", english["text"]) == ["EMAIL", "PHONE", "PASSWORD"]
    assert re.findall(r"\[(\w+)\]", chinese["text"]) == ["EMAIL", "PHONE", "PHONE", "ID_NUMBER"]
    assert "2024061500" in english["text"]
    assert english["url"].endswith("?from=%5BEMAIL%5D")
