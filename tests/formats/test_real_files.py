from collections import Counter

import pytest
from fastwarc.warc import ArchiveIterator, WarcRecordType

from crawlsift.formats import Html, read_records

LIMIT = 1 << 26
COUNTS = {
    "archives/dolma-wget/sample-0000.warc.gz": {"html": 22},
    "archives/dolma-wget/sample-0001.warc.gz": {"html": 15},
    "archives/ia-web-commons/IAH-20080430204825-00000-blackbook-truncated.arc": {
        "not_html": 6,
        "html": 2,
    },
    "archives/ia-web-commons/IAH-urls-wget.warc": {"http_status": 9, "not_html": 5, "html": 2},
    "archives/ia-web-commons/IAH-urls-wget.warc.gz": {"http_status": 9, "not_html": 5, "html": 2},
    "archives/ia-web-commons/html-lang-attribute.warc": {"html": 5},
    "archives/ia-web-commons/link-extraction-test.warc": {"html": 9},
    "archives/ia-web-commons/meta-itemprop.warc": {"html": 1},
    "archives/ia-web-commons/mutliple-headers.warc": {"html": 1},
    "archives/ia-web-commons/text-extraction-test.warc": {"html": 1, "not_html": 1},
    "archives/ia-web-commons/title-extraction-embedded-SVG.warc": {"html": 1},
    "archives/resiliparse/block-sized-records.warc": {},
    "archives/resiliparse/block-sized-records.warc.gz": {},
    "archives/resiliparse/block-sized-records.warc.lz4": {},
    "archives/resiliparse/clipped.warc.gz": {"cut_off": 1},
    "archives/resiliparse/clueweb-quirk.warc.gz": {"html": 29},
    "archives/resiliparse/warcfile.warc.lz4": {"html": 16},
    "archives/warcio/bad.arc": {"empty": 2, "not_html": 1},
    "archives/warcio/example-bad-non-chunked.warc.gz": {"html": 1},
    "archives/warcio/example-bad.warc.gz.bad": {"html": 1, "http_status": 1},
    "archives/warcio/example-digest.warc": {},
    "archives/warcio/example-iana.org-chunked.warc": {"html": 1},
    "archives/warcio/example-resource.warc.gz": {"html": 1},
    "archives/warcio/example-space-in-target-uri.warc.gz": {"not_html": 1},
    "archives/warcio/example-space-in-url.arc": {"html": 1},
    "archives/warcio/example-trunc.warc": {"html": 1},
    "archives/warcio/example-wget-bad-target-uri.warc.gz": {"html": 1},
    "archives/warcio/example-wrong-chunks.warc.gz": {"html": 1},
    "archives/warcio/example.arc": {"html": 1},
    "archives/warcio/example.arc.gz": {"html": 1},
    "archives/warcio/example.warc": {"html": 1},
    "archives/warcio/example.warc.gz": {"html": 1},
    "archives/warcio/post-test.warc.gz": {"not_html": 3},
    "commoncrawl/2008.arc": {"html": 125, "not_html": 6, "http_status": 14},
    "commoncrawl/2014-35.warc": {"empty": 1, "html": 3},
    "commoncrawl/2016-50-cut-off.warc.wet.gz": {"text": 15, "cut_off": 1},
    "commoncrawl/2016-50.warc.wet.gz": {"text": 25},
    "commoncrawl/2019-51.warc.gz": {"html": 1},
    "commoncrawl/2020-34.warc.gz": {"html": 16},
    "commoncrawl/2024-22.warc.gz": {"html": 1},
    "commoncrawl/2024-22.warc.wet.gz": {"text": 1},
}


def outcome(record):
    return {Html: "html", str: "text"}.get(type(record.content)) or record.content.reason


@pytest.mark.parametrize("name", COUNTS)
def test_every_record_is_accounted_for(data, name):
    records = list(read_records(data / name, LIMIT))
    assert Counter(map(outcome, records)) == COUNTS[name]
    assert len({record.columns["offset"] for record in records}) == len(records)


@pytest.mark.parametrize(
    "name", ["example.warc", "example-trunc.warc", "example.arc.gz", "example-space-in-url.arc"]
)
def test_one_page_is_the_same_in_every_archive(data, name):
    [record] = read_records(data / "archives/warcio" / name, LIMIT)
    page = record.content.utf8
    assert (len(page), page[:15], page[-8:]) == (1270, b"<!doctype html>", b"</html>\n")


def test_pages_and_offsets_agree_with_fastwarc(data):
    count = 0
    for path in [*data.glob("pages/*"), data / "commoncrawl/2020-34.warc.gz"]:
        with path.open("rb") as file:
            theirs = ArchiveIterator(file, record_types=WarcRecordType.response)
            for ours, other in zip(read_records(path, LIMIT), theirs, strict=True):
                assert ours.columns["id"] == other.record_id
                assert ours.columns["offset"] == other.stream_pos
                body = other.reader.read()
                if path.name.startswith("gbk"):
                    assert ours.content.utf8.decode() == body.decode("gb18030", "replace")
                elif body.decode(errors="ignore").encode() == body:
                    assert ours.content.utf8.decode() == body.decode().lstrip("\ufeff")
                count += 1
    assert count == 2293 + 16
